// Builds a request from the engine's plan (`src/history/patch.rs`). Edits are made on copies, as shallow as they can be.
import type { Report } from './types.js';

type Path = (string | number)[];
type Op = ['set' | 'delete' | 'wrap' | 'arrange' | 'extend' | 'record', Path, unknown?];
type Container = Record<string | number, unknown>;

export type Output = [from: number, to: number] | { index: number; ops: Op[] } | { message: unknown; ops: Op[] };

/** The parts of a report that seldom change. */
export type Shown = Pick<Report, 'removed' | 'record'>;

/** The texts that a `record` edit picks from. */
export const recordTexts = ({ record }: Pick<Shown, 'record'>): string[] => [record.text, ...record.reminders];

function changed(old: unknown, [kind, , operand]: Op, record: string[]): unknown {
  switch (kind) {
    case 'set':
      return operand;
    case 'record':
      return record[operand as number];
    case 'wrap':
      return [{ type: operand, text: old }];
    case 'extend':
      return `${old}-${operand}`;
    case 'arrange':
      return (operand as unknown[]).map((item) => (typeof item === 'number' ? (old as unknown[])[item] : item));
    case 'delete':
      return undefined;
  }
}

/** `copies` are those that earlier edits of the message made, which may be changed in place. */
function apply(value: unknown, op: Op, depth: number, record: string[], copies: Set<unknown>): unknown {
  const key = op[1][depth];
  if (key === undefined) return changed(value, op, record);
  const old = (value as Container | undefined)?.[key];
  if (op[0] === 'delete' && old === undefined) return value;
  const copy = (copies.has(value) ? value : Array.isArray(value) ? [...value] : { ...(value as Container) }) as Container;
  copies.add(copy);
  const next = (copy[key] = apply(old, op, depth + 1, record, copies));
  if (next === undefined) delete copy[key];
  // Provider options that held only a marker go with it.
  return next === undefined && depth > 0 && Object.keys(copy).length === 0 ? undefined : copy;
}

export function assemble<Message>(outputs: Output[], history: readonly Message[], record: string[]): Message[] {
  const messages: unknown[] = [];
  for (const output of outputs) {
    if (Array.isArray(output)) {
      for (let index = output[0]; index < output[1]; index++) messages.push(history[index]);
    } else {
      const copies = new Set();
      messages.push(output.ops.reduce((message, op) => apply(message, op, 0, record, copies), 'index' in output ? history[output.index] : output.message));
    }
  }
  return messages as Message[];
}
