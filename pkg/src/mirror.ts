// Finds what changed in a list since the engine last read it, edits in place included. Unchanged strings
// compare by identity, so a turn costs a walk over the objects and not a pass over their text.
import { CompactorError } from './errors.js';
import { CONVERTED, END, FUNCTION, LIST, MAP, Tape } from './tape.js';

const MAX_MESSAGES = 200_000;
export const MAX_CHARACTERS = 64e6;
/** The engine reads this much at a time, so that a long history is never held twice. */
const BATCH_BYTES = 256 * 1024;

/** Where the snapshot of `value` ends, if it starts at `at`; else -1. */
function match(value: unknown, snapshot: unknown[], at: number): number {
  const expected = snapshot[at++];
  if (expected === value) return at;
  if (typeof value !== 'object' || value === null) return expected === FUNCTION && typeof value === 'function' ? at : -1;
  if (Array.isArray(value)) {
    if (expected !== LIST || snapshot[at++] !== value.length) return -1;
    for (let index = 0; index < value.length && at >= 0; index++) at = match(value[index], snapshot, at);
    return at;
  }
  if (expected === MAP) {
    for (const key in value) {
      const field = (value as Record<string, unknown>)[key];
      if (field === undefined) continue;
      if (snapshot[at++] !== key) return -1;
      at = snapshot[at] === field ? at + 1 : match(field, snapshot, at);
      if (at < 0) return -1;
    }
    return snapshot[at] === END ? at + 1 : -1;
  }
  return expected === CONVERTED && 'toJSON' in value && typeof value.toJSON === 'function' ? match(value.toJSON(), snapshot, at) : -1;
}

export function checkHistory(history: unknown): asserts history is readonly unknown[] {
  if (!Array.isArray(history)) {
    throw new CompactorError('invalid_history', `\`history\` must be an array of messages, not ${history === null ? 'null' : typeof history}.`);
  }
  checkLength(history.length);
}

export function checkLength(messages: number): void {
  if (messages > MAX_MESSAGES) throw new CompactorError('too_large', `\`history\` has ${messages} messages; the limit is ${MAX_MESSAGES}.`);
}

export class HistoryMirror {
  readonly #snapshot: unknown[] = [];
  /** For each message read, where its snapshot ends and the size of the history up to there. */
  readonly #ends: number[] = [];
  readonly #sizes: number[] = [];
  /** Whether the engine may hold messages beyond those. */
  #isAhead = false;

  /** `read` replaces the engine's messages from an index on, and is false if it needs them without samples. */
  sync(history: readonly unknown[], read: (from: number, tape: Uint8Array) => boolean): void {
    const shared = Math.min(history.length, this.#ends.length);
    let from = 0;
    for (let at = 0; from < shared && (at = match(history[from], this.#snapshot, at)) >= 0; ) from++;
    if (from === history.length && from === this.#ends.length && !this.#isAhead) return;
    this.#isAhead = true;
    try {
      do {
        let to = this.#send(history, from, Infinity, read);
        if (to < 0) to = this.#send(history, from, ~to, read);
        from = to;
      } while (from < history.length);
      this.#isAhead = false;
    } finally {
      this.#truncate(from);
    }
  }

  #truncate(messages: number): void {
    // Setting a length is slow even where it changes nothing.
    if (messages === this.#ends.length && this.#snapshot.length === this.#ends[messages - 1]) return;
    this.#snapshot.length = this.#ends[messages - 1] ?? 0;
    this.#ends.length = this.#sizes.length = messages;
  }

  /** Sends a batch or, given `wholeUpTo`, those messages without samples. Returns where it stopped, inverted if refused. */
  #send(history: readonly unknown[], from: number, wholeUpTo: number, read: (from: number, tape: Uint8Array) => boolean): number {
    this.#truncate(from);
    const tape = new Tape('invalid_history', '', MAX_CHARACTERS, this.#snapshot);
    tape.samples = wholeUpTo === Infinity;
    tape.size = this.#sizes[from - 1] ?? 0;
    let to = from;
    for (; to < history.length && (tape.samples ? tape.length < BATCH_BYTES : to < wholeUpTo); to++) {
      tape.subject = to;
      this.#sizes.push(tape.write(history[to]).size);
      this.#ends.push(this.#snapshot.length);
    }
    return read(from, tape.take()) || !tape.samples ? to : ~to;
  }
}

export class PreambleMirror {
  #snapshot: unknown[] = [undefined, undefined];

  sync(system: unknown, tools: unknown, read: (tape: Uint8Array) => void): void {
    const afterSystem = match(system, this.#snapshot, 0);
    if (afterSystem >= 0 && match(tools, this.#snapshot, afterSystem) >= 0) return;
    const snapshot: unknown[] = [];
    const tape = new Tape('invalid_options', '`system`', MAX_CHARACTERS, snapshot).write(system);
    tape.subject = '`tools`';
    read(tape.write(tools).take());
    this.#snapshot = snapshot;
  }
}
