export type Format = 'openai-chat' | 'openai-responses' | 'anthropic' | 'gemini' | 'ai-sdk' | 'ai-sdk-ui';
export type Policy = 'auto' | 'structured' | 'threshold' | 'sliding-window';

/** USD per million tokens. */
export interface Prices {
  input?: number;
  output?: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** Milliseconds, or a figure with a unit such as `'5m'` or `'1h'`. */
export type Duration = number | `${number}${'s' | 'm' | 'h'}`;

export interface ModelSpec {
  /** A known model that supplies whatever is left out here. */
  name?: string;
  contextWindow?: number;
  prices?: Prices;
  /** `false` for a provider with no prompt cache. */
  cache?: false | { ttl?: Duration; minTokens?: number };
}

export interface Tokenizer {
  count(text: string): number;
  /** Set by `o200k`, whose counts are scaled for models with another vocabulary. Other counts are taken as they are. */
  readonly vocabulary?: 'o200k';
}

// A callback that names no message type should still be able to read `message.role`.
// oxlint-disable-next-line typescript/no-explicit-any
export type AnyMessage = any;

export interface SummarizeRequest<Message = AnyMessage> {
  /** Instructions and the text to summarise, for any model. */
  prompt: string;
  /**
   * The same job as a request that extends the cached prefix, for the agent's own model, system prompt and tools.
   * It holds the newest turns too, so once it is read the summary lapses if any of those is edited.
   */
  readonly messages: Message[];
  /** Room for the reply. */
  maxTokens: number;
  signal: AbortSignal;
}

export interface ClassifyRequest {
  prompt: string;
  signal: AbortSignal;
}

export type Reply = string | null | undefined | { text: string | null | undefined; finishReason?: unknown; usage?: unknown };

/** Plain, versioned JSON. Store it as it is; its fields are not part of the API. */
export interface CompactorState {
  version: number;
}

/** A summary that was made in the background: plain JSON, to store as it is. */
export interface PreparedSummary {
  readonly [field: string]: unknown;
}

export interface Background {
  /** Keeps the host alive until the summary is made and `onSummary` has finished. */
  waitUntil?(work: Promise<unknown>): void;
  /** Store the summary under a key of its own, not in the state, and pass it to later compactors as `prepared`. */
  onSummary?(summary: PreparedSummary): unknown;
}

/** Each `start` is followed by one `end`. If the call was aborted or the summary failed, that may have `compacted: false`. */
export type CompactionEvent =
  | { phase: 'start'; cause: Cause }
  | { phase: 'end'; cause: Cause; compacted: boolean; tokensBefore: number; tokens: number };

/** At a compaction a tool's results all stay word for word, or only its newest does, or none does. */
export type ToolRule = 'keep' | 'latest' | 'drop';

export interface CompactorOptions<F extends Format = Format, Message = AnyMessage> {
  format: F;
  model?: string | ModelSpec;
  /** Hard ceiling for a request's input, system prompt and tools included. Default: the window less room for the reply. */
  maxTokens?: number;
  /** Input that the compactor cannot see, such as a system prompt that a server adds. */
  reserveTokens?: number;
  /** `false` places no cache markers. */
  cache?: boolean | { ttl?: Duration };
  /** Default `'auto'`. */
  policy?: Policy;
  /** Turns kept verbatim. Default 3, or 10 for `sliding-window`. */
  keepTurns?: number;
  /** For `sliding-window`: how many turns the window moves at a time. Default `keepTurns`. */
  stride?: number;
  /** Prompt size in tokens at which to compact. */
  threshold?: number;
  /** For `auto`: from 0 (cheapest) to 1 (loses least). Default 0.5. */
  retention?: number;
  summarize?: (request: SummarizeRequest<Message>) => Reply | PromiseLike<Reply>;
  classify?: (request: ClassifyRequest) => Reply | PromiseLike<Reply>;
  summaryModel?: string | ModelSpec;
  /** How long a callback may take. Default 60,000. */
  timeoutMs?: number;
  /** Prepare summaries while the conversation goes on, so that no turn below the ceiling waits for one. */
  background?: boolean | Background;
  /** The last summary that `background.onSummary` was given. One that is stale, or of another branch, does no harm. */
  prepared?: PreparedSummary | null;
  /** By tool name. Overrides what the compactor would make of that tool's results. */
  toolRules?: Readonly<Record<string, ToolRule | undefined>>;
  /** Added to every summary prompt. */
  instructions?: string;
  tokenizer?: Tokenizer;
  pin?: (message: Message, index: number) => boolean;
  /** For a progress indicator: `start` comes before any summary is awaited. It is not awaited, and an error in it only gives a warning. */
  onCompaction?: (event: CompactionEvent) => unknown;
  state?: CompactorState | null;
}

/** An append-only history that is kept elsewhere. Only the messages that a call needs are asked for. */
export interface HistoryStore<Message = unknown> {
  readonly length: number;
  /** The messages from index `from` up to, but not including, `to`. */
  slice(from: number, to: number): readonly Message[] | PromiseLike<readonly Message[]>;
}

export interface CompactOptions<System = unknown> {
  /** Reads all of a store again. Pass it once after changing or deleting a message that was already condensed. */
  reread?: boolean;
  system?: System;
  tools?: unknown;
  /** Epoch milliseconds. Default: the clock. */
  now?: number;
  force?: boolean;
  /** The provider's error from the last try. */
  overflow?: unknown;
  /** Added to the prompt of a summary that this call asks for. */
  instructions?: string;
  signal?: AbortSignal;
}

/** Why a call compacted (`ceiling` to `pays`), or why it did not. */
export type Cause =
  | 'ceiling' | 'overflow' | 'forced' | 'agent' | 'threshold' | 'window' | 'cache_expired' | 'pays'
  | 'not_due' | 'nothing_to_gain' | 'held' | 'backing_off' | 'preparing';

export interface Removed {
  /** For `recall`. */
  readonly ref: string;
  /** The message's place in the history. */
  readonly index: number;
  readonly how: 'condensed' | 'shortened' | 'mended';
}

/** A condensed message that was brought back, in whole or in part. */
export interface Recalled {
  /** For `recall`. */
  readonly ref: string;
  /** The message's place in the history. */
  readonly index: number;
}

/** What stands in for the turns that left the prompt. */
export interface CompactedRecord {
  /** The record as the model reads it. Empty before the first compaction. */
  readonly text: string;
  /** Under `auto`: the notes that have since brought condensed text back, because a turn returned to it. */
  readonly reminders: readonly string[];
  readonly summary: string;
  readonly filesExamined: readonly string[];
  readonly filesChanged: readonly string[];
  readonly commands: readonly string[];
  readonly facts: readonly string[];
  readonly decisions: readonly string[];
  readonly plan: readonly string[];
}

export interface Report {
  /** Whether this call rewrote the prompt. If not, the request extends the one before. */
  compacted: boolean;
  cause: Cause;
  /** The decision in words and figures. */
  reason: string;
  /** This request's input. */
  tokens: number;
  /** What it would have been had this call not compacted. */
  tokensBefore: number;
  /** The ceiling in force, which is lower than the option for a while after an overflow. */
  maxTokens: number;
  /** The size past which a compaction is due whatever it costs. */
  threshold: number;
  /** Everything in the history that this request leaves out, whichever call removed it. */
  removed: readonly Removed[];
  /** Under `auto`: what was brought back for the newest user message, oldest first. The text is in `record.reminders`. */
  recalled: Recalled[];
  record: CompactedRecord;
  /** The places in `messages` where we put a cache marker. */
  markers: number[];
  /** Each starts with a code, as in `summary_failed: …`. */
  warnings: string[];
}

export interface Compacted<Message, System = undefined> {
  messages: Message[];
  system: System;
  report: Report;
}

export interface Sorted {
  index: number;
  category: 'pinned' | 'summarize' | 'drop' | 'recent';
  reason: string;
  tokens: number;
}

export interface Metrics {
  requests: number;
  /** The latest 400 requests. `cachedTokens` is the provider's figure where usage was observed, else ours. */
  turns: { turn: number; tokens: number; cachedTokens: number; compacted: boolean; cause: Cause }[];
  compactionCount: number;
  /** The latest 50. */
  compactions: { turn: number; cause: Cause; tokensBefore: number; tokens: number }[];
  /** Cached input tokens as a share of all input tokens. */
  cacheHitRate: number;
  /** USD for input and for the callbacks, and what the input would have cost with no compaction. `null` without prices. */
  cost: { input: number; callbacks: number; total: number; withoutCompaction: number; saving: number } | null;
  repeatedWork: {
    /** Calls that fetched again what a compaction had removed. */
    count: number;
    /** Repeats that would have happened anyway. */
    unrelated: number;
    /** The latest 20, each with the turn of the compaction to blame. */
    calls: { turn: number; tool: string; ref: string; compactionTurn: number }[];
  };
}

type Schema = { type: 'object'; properties: Record<string, { type: 'string'; description: string }>; required: string[]; additionalProperties: false };
type Described = { name: string; description: string };

/** A tool definition as each format's SDK takes it. */
export type ToolDefinition<F extends Format> = {
  'openai-chat': { type: 'function'; function: Described & { parameters: Schema } };
  'openai-responses': Described & { type: 'function'; parameters: Schema; strict: boolean };
  anthropic: Described & { input_schema: Schema };
  gemini: Described & { parametersJsonSchema: Schema };
  'ai-sdk': Described & { inputSchema: Schema };
  'ai-sdk-ui': Described & { inputSchema: Schema };
}[F];

export interface Compactor<F extends Format = Format> {
  /** Derives the next request from the whole history, which is never changed. */
  compact<Message, System = undefined>(history: readonly Message[] | HistoryStore<Message>, options?: CompactOptions<System>): Promise<Compacted<Message, System>>;
  /** Records the provider's own usage object against the last request. */
  observe(usage: unknown): void;
  sort(history: readonly unknown[]): Sorted[];
  /** Adds a fact that no compaction touches. */
  remember(text: string): void;
  /** Removes the fact with this text, and says whether there was one. */
  forget(text: string): boolean;
  /** The original text, by reference, by exact text or by keywords. */
  recall(history: readonly unknown[], refOrText: string): string | undefined;
  recall(history: HistoryStore, refOrText: string): Promise<string | undefined>;
  metrics(): Metrics;
  /** `compact_context`, `recall_context` and `remember_fact`, to offer to the agent. */
  readonly tools: ToolDefinition<F>[];
  /** Runs one of `tools` and gives its result, or `undefined` for any other name. `input` is an object or its JSON. */
  runTool(name: string, input: unknown, history: readonly unknown[]): string | undefined;
  runTool(name: string, input: unknown, history: HistoryStore): Promise<string | undefined>;
  readonly state: CompactorState;
}
