// Copies a small value of the caller's as plain data, for serde-wasm-bindgen to read. That would follow a cycle for
// ever, and a getter that threw inside it would stop Rust in mid-step.
import { CompactorError } from './errors.js';

const MAX_DEPTH = 32;
const MAX_VALUES = 100_000;
const MAX_CHARACTERS = 16e6;

/** `unfit` gives what stands for a value that JSON cannot hold, such as a function or NaN. */
function copy(subject: string, root: unknown, unfit: (value: unknown, path: string[]) => null): unknown {
  const path: string[] = [];
  const ancestors: object[] = [];
  let values = 0;
  let characters = 0;

  function visit(value: unknown): unknown {
    if (typeof value === 'string') characters += value.length;
    if (++values > MAX_VALUES || characters > MAX_CHARACTERS || ancestors.length > MAX_DEPTH) {
      throw new CompactorError('too_large', `${subject} is too large, or nested more than ${MAX_DEPTH} levels deep.`);
    }
    if (value == null) return null;
    if (typeof value === 'bigint') return visit(Number(value));
    if (typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
    if (typeof value !== 'object') return unfit(value, path);
    if (ancestors.includes(value)) throw new CompactorError('invalid_options', `${subject} is cyclic: it contains itself.`);
    ancestors.push(value);
    const copied = contents(value);
    ancestors.pop();
    return copied;
  }

  function contents(object: object): unknown {
    if (Array.isArray(object)) return Array.from(object, visit);
    if ('toJSON' in object && typeof object.toJSON === 'function') return visit(object.toJSON());
    const fields: Record<string, unknown> = Object.create(null);
    for (const key in object) {
      const field = (object as Record<string, unknown>)[key];
      if (field === undefined) continue;
      path.push(key);
      fields[key] = visit(field);
      path.pop();
    }
    return fields;
  }

  return visit(root);
}

/** For what a provider or a model made, of which only some fields matter. */
export const plainData = (subject: string, value: unknown): unknown => copy(subject, value, () => null);

/** For what a programmer wrote, where a value that would be ignored is a mistake. Callbacks must be taken out first. */
export const plainOptions = (options: unknown): unknown =>
  copy('`options`', options, (value, path) => {
    throw new CompactorError('invalid_options', `\`${path.join('.') || 'options'}\` cannot be ${describeValue(value)}.`);
  });

/** For error messages. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 60));
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  return Array.isArray(value) ? 'an array' : 'an object';
}

export const wrongOption = (name: string, wanted: string, found: unknown): CompactorError =>
  new CompactorError('invalid_options', `\`${name}\` must be ${wanted}, not ${describeValue(found)}.`);

/** Whether a callback was given. Anything else in its place is refused. */
export function hasCallback(name: string, callback: unknown): boolean {
  if (callback != null && typeof callback !== 'function') throw wrongOption(name, 'a function', callback);
  return callback != null;
}
