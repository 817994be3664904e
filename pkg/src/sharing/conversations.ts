// Gives each request a compactor of its own, made from a snapshot. `src/conversations` has the rules.
import { _withoutLearnt, createCompactor } from 'context-compactor';
import { CompactorError } from '../errors.js';
import { Tape } from '../tape.js';
import type { CompactOptions, Compacted, Compactor, CompactorOptions, CompactorState, Format, PreparedSummary } from '../types.js';
import { fingerprint, prefixFingerprints } from './fingerprints.js';
import { sharingModule } from './module.js';
import { MemoryShelf, storeShelf, type Saved, type Shelf, type Store } from './shelf.js';

const FIRST_LOOKUPS = 4;
/** A reply is looked for in this many of the messages that follow its request. */
const REPLY_MESSAGES = 64;
const MAX_CHARACTERS = 64e6;
const MAX_PREPARED = 200;

export interface Arrival<Message> {
  history: readonly Message[];
  /** Requests share nothing unless this is the same, such as the credential. */
  owner?: unknown;
  /** What the model is shown beside the history. It counts as part of every prefix. */
  preamble?: unknown;
  /** The caller's word for which conversation this is, which takes the place of matching. */
  name?: string;
}

/** One request to a model, from its arrival to its reply. */
export interface Visit<F extends Format, Message> {
  readonly compactor: Compactor<F>;
  compact(options: CompactOptions): Promise<Compacted<Message, unknown>>;
  /** `said` has the texts of the reply that a history will repeat: its words, and the ids of its calls. */
  finish(usage: unknown, said: string[]): Promise<void>;
}

interface Start {
  key?: string;
  state?: CompactorState;
  earlier: unknown[];
}

export class Conversations {
  readonly #shelf: Shelf;
  /** Summaries made in the background, each under the key of the request that started it. The oldest comes first. */
  readonly #prepared = new Map<string, PreparedSummary>();

  constructor({ maxConversations, store }: { maxConversations?: number; store?: Store }) {
    const refuse = (message: string) => new CompactorError('invalid_options', message);
    if (store !== undefined && (typeof store?.get !== 'function' || typeof store.set !== 'function')) throw refuse('`store` must have `get` and `set` functions.');
    if (store && maxConversations !== undefined) throw refuse('`maxConversations` has no effect beside `store`.');
    if (maxConversations !== undefined && !(typeof maxConversations === 'number' && maxConversations >= 1)) throw refuse('`maxConversations` must be at least 1.');
    this.#shelf = store ? storeShelf(store) : new MemoryShelf(maxConversations ?? 200);
  }

  async open<F extends Format, Message>(options: CompactorOptions<F>, { history, owner, preamble, name }: Arrival<Message>): Promise<Visit<F, Message>> {
    const { format } = options;
    const named = name !== undefined;
    const keys = named ? [fingerprint('', { format, owner, name }, 'The name')] : prefixFingerprints({ format, owner, preamble }, history);
    const start = await this.#start(keys, format, (length) => (named ? [] : history.slice(length, length + REPLY_MESSAGES)));
    const key = keys.at(-1) ?? '';
    const compactor = createCompactor({ ...options, ...this.#background(options, keys), state: start.state });
    const visit = { id: crypto.getRandomValues(new Uint32Array(2)).join(), key, named, compacted: false, earlier: start.earlier };

    const save = async (reply: string[] | null): Promise<void> => {
      const stored = (await this.#shelf.get(key)) ?? undefined;
      const [record, state] = [JSON.stringify({ ...visit, reply }), JSON.stringify(compactor.state)];
      const saved: Saved | null = JSON.parse(sharingModule.run(({ saveSnapshot }) => saveSnapshot(record, state, stored)));
      if (saved) await (reply ? this.#shelf.replace(key, saved.text) : this.#shelf.add(key, saved, start.key));
    };
    return {
      compactor,
      async compact(compactOptions) {
        const result = await compactor.compact(history, compactOptions).catch(async (error: unknown) => {
          // The first parts of a long summary may have been paid for.
          if (compactOptions.signal?.aborted) await save(null);
          throw error;
        });
        visit.compacted ||= result.report.compacted;
        await save(null);
        return result;
      },
      finish(usage, said) {
        compactor.observe(usage);
        return save(said.map((text) => text.toWellFormed()));
      },
    };
  }

  /** A background summary outlasts the request that started it, so it waits for one that starts with that request. */
  #background({ background }: CompactorOptions, keys: string[]): Pick<CompactorOptions, 'background' | 'prepared'> {
    if (!background) return {};
    const hooks = background === true ? {} : background;
    const onSummary = (summary: PreparedSummary) => {
      this.#prepared.delete(keys.at(-1)!);
      this.#prepared.set(keys.at(-1)!, summary);
      if (this.#prepared.size > MAX_PREPARED) this.#prepared.delete(this.#prepared.keys().next().value!);
      return hooks.onSummary?.(summary);
    };
    const newest = keys.findLast((key) => this.#prepared.has(key));
    return { background: { waitUntil: hooks.waitUntil?.bind(hooks), onSummary }, prepared: newest === undefined ? undefined : this.#prepared.get(newest) };
  }

  /** From the snapshot of the longest prefix that has one. Lookups go in growing batches, since a store may be far away. */
  async #start(keys: string[], format: Format, after: (length: number) => readonly unknown[]): Promise<Start> {
    const shortest = Math.max(0, keys.length - this.#shelf.reach);
    for (let end = keys.length, size = FIRST_LOOKUPS; end > shortest; end -= size, size *= 2) {
      const from = Math.max(shortest, end - size);
      const found = await Promise.all(keys.slice(from, end).map((key) => this.#shelf.get(key)));
      for (let index = end - 1; index >= from; index--) {
        const snapshot = found[index - from];
        const start = snapshot ? resume(snapshot, format, after(index + 1)) : undefined;
        if (start) return { ...start, key: keys[index] };
      }
    }
    return { earlier: [] };
  }
}

/** A damaged snapshot counts as none, or it would stand in its conversation's way for good. */
function resume(snapshot: string, format: Format, added: readonly unknown[]): Start | undefined {
  const tape = new Tape('invalid_history', '`history`', MAX_CHARACTERS);
  tape.samples = true;
  const written = tape.write(added).take();
  try {
    const { state, keepsLearnt, earlier } = JSON.parse(sharingModule.run(({ resumeSnapshot }) => resumeSnapshot(snapshot, written)));
    // It also finds out whether the state is sound.
    const stripped = _withoutLearnt(state, format);
    return { state: JSON.parse(keepsLearnt ? state : stripped), earlier };
  } catch (error) {
    if (error instanceof CompactorError && error.code === 'invalid_state') return undefined;
    throw error;
  }
}
