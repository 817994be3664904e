import type { WireRequest } from 'context-compactor/sharing';

const decoder = new TextDecoder();

/** A request's JSON. What compaction leaves alone is copied as it was written: parsing rounds numbers and reorders keys. */
export class Body {
  readonly history: unknown[];
  readonly system: unknown;
  readonly tools: unknown;
  /** Whatever else a state may be made from. */
  readonly preamble: Record<string, unknown>;
  readonly #bytes: Uint8Array;
  readonly #offsets: number[];
  readonly #places: Map<unknown, number>;

  constructor(bytes: Uint8Array, { historyField, systemField, scopeFields, offsets }: WireRequest) {
    const fields = JSON.parse(decoder.decode(bytes));
    this.history = fields[historyField];
    const system = systemField === null ? undefined : (fields[systemField] ?? undefined);
    // A cache marker on the request counts against the provider's allowance, as one on the system prompt does.
    this.system = fields.cache_control ? [system ?? [], { cache_control: fields.cache_control }].flat() : system;
    this.tools = fields.tools ?? fields.functions ?? undefined;
    this.preamble = Object.fromEntries(scopeFields.map((field) => [field, fields[field]]));
    this.#bytes = bytes;
    this.#offsets = offsets;
    this.#places = new Map(this.history.map((message, index) => [message, index]));
  }

  get size(): number {
    return this.#bytes.length;
  }

  isHistory(messages: readonly unknown[]): boolean {
    return messages.length === this.history.length && messages.every((message, index) => message === this.history[index]);
  }

  /** The JSON of each message, joined by commas. */
  list(messages: readonly unknown[]): string {
    const written = (message: unknown) => {
      const place = this.#places.get(message);
      return place === undefined ? JSON.stringify(message) : this.#text(this.#offsets[2 * place], this.#offsets[2 * place + 1]);
    };
    return messages.map(written).join();
  }

  /** The whole body, with these in place of its history. */
  with(messages: readonly unknown[]): string {
    return this.#text(0, this.#offsets[0]) + this.list(messages) + this.#text(this.#offsets.at(-1), undefined);
  }

  #text(from: number | undefined, to: number | undefined): string {
    return decoder.decode(this.#bytes.subarray(from, to));
  }
}
