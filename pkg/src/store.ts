// Loads the messages that the engine asks for from the caller's store, and keeps them at hand for the request.
import type { Output } from './assemble.js';
import { abortable, describeError } from './callbacks.js';
import { CompactorError } from './errors.js';
import { MAX_CHARACTERS, checkLength } from './mirror.js';
import { isObject } from './options.js';
import { describeValue } from './plain.js';
import { Tape } from './tape.js';
import type { HistoryStore } from './types.js';

export type Stretch = [from: number, to: number];
/** What the engine gives in place of an answer while it lacks messages. */
export type Load = { load: Stretch[] };
/** Hands messages to the engine. `send` writes them, and is asked again without samples if the engine refuses those. */
export type Feed = (from: number, messages: readonly unknown[], send: (samples: boolean) => Uint8Array) => void;

/** Past this many characters, messages are let go and those that the request needs are loaded again. */
const HELD_CHARACTERS = 8e6;

export function isStore(history: unknown): history is HistoryStore {
  return isObject(history) && !Array.isArray(history) && !ArrayBuffer.isView(history) && typeof history.slice === 'function';
}

/** Serves one call, which sees the store at the length that it had when the call began. */
export class StoreReader {
  readonly length: number;
  /** By index, with holes. */
  messages: unknown[] = [];
  #characters = 0;
  readonly #store: HistoryStore;
  readonly #signal: AbortSignal | undefined;

  constructor(store: HistoryStore, signal?: AbortSignal) {
    const { length } = store;
    if (!Number.isInteger(length) || length < 0) {
      throw new CompactorError('invalid_history', `\`history.length\` must be the number of messages in the store, not ${describeValue(length)}.`);
    }
    checkLength(length);
    this.length = length;
    this.#store = store;
    this.#signal = signal;
  }

  async load(stretches: Stretch[], feed: Feed): Promise<void> {
    if (this.#characters > HELD_CHARACTERS) [this.messages, this.#characters] = [[], 0];
    for (const [from, to] of stretches) {
      const messages = await this.#slice(from, to);
      feed(from, messages, (samples) => {
        const tape = new Tape('invalid_history', '', MAX_CHARACTERS);
        tape.samples = samples;
        messages.forEach((message, nth) => {
          tape.subject = from + nth;
          tape.write(message);
        });
        this.#characters += tape.size + tape.sampled;
        return tape.take();
      });
    }
  }

  /** Makes sure that `messages` has all that these need. */
  async gather(outputs: Output[]): Promise<void> {
    for (const output of outputs) {
      if ('message' in output) continue;
      let [from, to] = Array.isArray(output) ? output : [output.index, output.index + 1];
      while (from < to && from in this.messages) from++;
      while (from < to && to - 1 in this.messages) to--;
      if (from < to) await this.#slice(from, to);
    }
  }

  async #slice(from: number, to: number): Promise<readonly unknown[]> {
    const call = `\`history.slice(${from}, ${to})\``;
    let slice: unknown;
    try {
      slice = await abortable(this.#store.slice(from, to), this.#signal);
    } catch (cause) {
      if (this.#signal?.aborted) throw this.#signal.reason;
      throw new CompactorError('invalid_history', `${call} threw: ${describeError(cause)}`, { cause });
    }
    if (!Array.isArray(slice) || slice.length !== to - from) {
      const given = Array.isArray(slice) ? slice.length : describeValue(slice);
      throw new CompactorError('invalid_history', `${call} must give an array of ${to - from} messages, not ${given}. \`history.length\` was ${this.length}.`);
    }
    const messages = Array.from(slice);
    messages.forEach((message, nth) => (this.messages[from + nth] = message));
    return messages;
  }
}
