// Checks the options that only JavaScript has, and turns the rest into data for `src/settings` to check.
import { describeError } from './callbacks.js';
import { CompactorError } from './errors.js';
import { hasCallback, plainOptions, wrongOption } from './plain.js';

export const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function isInBackground(background: unknown): boolean {
  if (background == null || typeof background === 'boolean') return background === true;
  if (isObject(background)) {
    const hooks = [hasCallback('background.waitUntil', background.waitUntil), hasCallback('background.onSummary', background.onSummary)];
    if (hooks.includes(true)) return true;
  }
  throw wrongOption('background', 'true, false or an object with a waitUntil or onSummary function', background);
}

export function compactorData(options: unknown): unknown {
  if (!isObject(options) || Array.isArray(options)) return plainOptions(options);
  const { summarize, classify, pin, onCompaction, tokenizer, background, state: _state, prepared: _prepared, ...data } = options;
  hasCallback('pin', pin);
  hasCallback('onCompaction', onCompaction);
  if (tokenizer != null && typeof (tokenizer as { count?: unknown }).count !== 'function') {
    throw wrongOption('tokenizer', 'an object with a count function', tokenizer);
  }
  return plainOptions({ ...data, summarize: hasCallback('summarize', summarize), classify: hasCallback('classify', classify), background: isInBackground(background) });
}

/** A bare number stands for `{ now }`. */
export function callData(options: unknown): unknown {
  if (options == null) return Date.now();
  if (typeof options === 'number' || typeof options === 'bigint') throw wrongOption('options', 'an object', options);
  if (!isObject(options) || Array.isArray(options)) return plainOptions(options);
  const { system: _system, tools: _tools, signal, reread, overflow, now, ...data } = options;
  if (reread != null && typeof reread !== 'boolean') throw wrongOption('reread', 'true or false', reread);
  if (signal != null && typeof (signal as AbortSignal).addEventListener !== 'function') throw wrongOption('signal', 'an AbortSignal', signal);
  const time = now ?? Date.now();
  if (overflow == null && Number.isFinite(time) && Object.keys(data).length === 0) return time;
  return plainOptions({ ...data, now: time, overflow: overflow == null || overflow === false ? undefined : describeError(overflow) });
}

/** The JSON text of something that we gave out to be stored. */
export function storedText(name: string, stored: unknown): string | undefined {
  if (stored == null) return undefined;
  try {
    // A function or a symbol has no JSON, and the engine refuses null.
    return JSON.stringify(stored) ?? 'null';
  } catch (cause) {
    throw new CompactorError('invalid_state', `\`${name}\` is not plain JSON: ${describeError(cause)}`, { cause });
  }
}
