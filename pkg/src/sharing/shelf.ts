// Where snapshots are kept: in bounded memory, or in the caller's store.

/** Any store of strings. A `Map` will do, and each method may be async. */
export interface Store {
  get(key: string): string | null | undefined | PromiseLike<string | null | undefined>;
  set(key: string, value: string): unknown;
  /** Without it, the store must let old values expire. */
  delete?(key: string): unknown;
}

/** `Saved` in `src/conversations/snapshot.rs`. */
export interface Saved {
  text: string;
  kept: string[];
  dropped: string[];
}

export interface Shelf extends Pick<Store, 'get'> {
  /** How many of a request's prefixes are worth looking up, from the longest. */
  readonly reach: number;
  /** Stores a request's first snapshot. `parent` is the key of the one that it started from. */
  add(key: string, saved: Saved, parent: string | undefined): unknown;
  replace(key: string, text: string): unknown;
}

const STORE_REACH = 124;
const MAX_CHARACTERS = 24e6;

export function storeShelf(store: Store): Shelf {
  return {
    reach: STORE_REACH,
    get: (key) => store.get(key),
    replace: (key, text) => store.set(key, text),
    async add(key, { text, dropped }) {
      await store.set(key, text);
      await Promise.all(dropped.map((old) => store.delete?.(old)));
    },
  };
}

export class MemoryShelf implements Shelf {
  readonly reach = Infinity;
  readonly #maxConversations: number;
  /** Conversations that opened alike hold the same snapshots. */
  readonly #snapshots = new Map<string, { text: string; holders: number }>();
  /** The keys that each conversation holds, under its latest. The least recently used comes first. */
  readonly #conversations = new Map<string, string[]>();
  #characters = 0;

  constructor(maxConversations: number) {
    this.#maxConversations = maxConversations;
  }

  get(key: string): string | undefined {
    return this.#snapshots.get(key)?.text;
  }

  add(key: string, { text, kept }: Saved, parent: string | undefined): void {
    if (!this.#snapshots.has(key)) this.#snapshots.set(key, { text: '', holders: 0 });
    const held = kept.filter((stop) => this.#snapshots.has(stop));
    for (const stop of held) this.#snapshots.get(stop)!.holders++;
    this.#forget(key);
    if (parent !== undefined) this.#forget(parent);
    this.#conversations.set(key, held);
    this.replace(key, text);
    for (const oldest of this.#conversations.keys()) {
      if (oldest === key || (this.#conversations.size <= this.#maxConversations && this.#characters <= MAX_CHARACTERS)) break;
      this.#forget(oldest);
    }
  }

  replace(key: string, text: string): void {
    const snapshot = this.#snapshots.get(key);
    if (!snapshot) return;
    this.#characters += text.length - snapshot.text.length;
    snapshot.text = text;
  }

  #forget(latest: string): void {
    for (const key of this.#conversations.get(latest) ?? []) {
      const snapshot = this.#snapshots.get(key)!;
      if (--snapshot.holders > 0) continue;
      this.#characters -= snapshot.text.length;
      this.#snapshots.delete(key);
    }
    this.#conversations.delete(latest);
  }
}
