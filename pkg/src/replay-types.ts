import type { Cause, CompactorOptions, Format, Policy, Prices } from './types.js';

/** One recorded request. Usage is optional: it gives the request's size, and what the run really cost. */
export interface RecordedCall {
  /** It sent the messages before this index. */
  upTo: number;
  /** Epoch milliseconds. */
  at?: number | null;
  /** Neither read from the cache nor written to it. */
  input?: number | null;
  cacheRead?: number | null;
  cacheWrite?: number | null;
  /** The part of `cacheWrite` that was stored for an hour. */
  cacheWrite1h?: number | null;
  output?: number | null;
  /** How many times the agent had compacted the run itself. From then on, usage no longer measures these messages. */
  compactions?: number | null;
}

export interface Transcript {
  format: Format;
  /** Where an export names its conversations. */
  title?: string;
  model?: string;
  system?: unknown;
  tools?: unknown;
  messages: unknown[];
  calls?: RecordedCall[];
  /** What was left out or pieced together in reading a log. They join a result's `assumptions`. */
  notes?: string[];
}

export interface ReplayOptions extends Pick<CompactorOptions, 'model' | 'maxTokens' | 'reserveTokens' | 'cache' | 'keepTurns' | 'stride' | 'threshold' | 'retention' | 'summaryModel'> {
  /** Default: all four. A run with no compaction is always included. */
  policies?: Policy[];
  /** Also runs `auto` at each of five values of `retention`, for the result's `sweep` and `recommendation`. */
  sweep?: boolean;
  onProgress?: (done: number, total: number) => void;
}

/** Something that a recorded reply used, and that the replayed prompt no longer held. */
export interface MissingText {
  /** A name or a line. */
  text: string;
  /** The message that needed it: its index, and the words around the text. */
  neededBy: { index: number; excerpt: string };
  /** The latest removed message that held it. */
  heldBy: { index: number; excerpt: string };
}

export interface ReplayTurn {
  /** It sent the messages before this index; in `ai-sdk-ui`, perhaps only the first steps of the last. */
  upTo: number;
  tokens: number;
  /** Of `tokens`, those that the transcript lacks, such as an unlogged system prompt and tools. */
  unseenTokens: number;
  cachedTokens: number;
  /** USD for this request's input and for any summary. */
  cost: number;
  /** The part of `cost` that paid for summaries. */
  summaryCost: number;
  compacted: boolean;
  /** The cache served under nine tenths of what the request before had left in it, for whatever reason. */
  cacheMiss: boolean;
  /** The length of `report.recalled`: how many removed messages were brought back. */
  recalled: number;
  /** The agent's real next step used something that this prompt no longer held. */
  blind: boolean;
  /** What it was: the first ten, in the reply's order. Empty unless `blind`. */
  missing: MissingText[];
  cause: Cause | null;
}

/** The figures of one run, or their total over several transcripts. */
export interface ReplayFigures<Name = Policy | 'none'> {
  policy: Name;
  bill: number;
  /** The share of the baseline's bill that it saves: negative if it costs more, `null` if it stopped early. */
  saving: number | null;
  requests: number;
  /** Over all requests. `cachedTokens` are among them. */
  inputTokens: number;
  cachedTokens: number;
  cacheHitRate: number;
  peakTokens: number;
  compactions: number;
  /** Always 0 for `recorded`: what the agent's own compactions lost cannot be measured. */
  blindSteps: number;
  /** Requests above the ceiling. */
  over: number;
  /** Why the run stopped early, if it did. */
  error: string | null;
}

export interface ReplayRun<Name = Policy | 'none'> extends ReplayFigures<Name> {
  /** The cached-token price, in USD per million, above which it beats the baseline. `null` if there is none, or if `decidesByPrice`. */
  breakEvenCacheRead: number | null;
  /** It would make other requests at another price, so no one price is its break-even. */
  decidesByPrice: boolean;
  turns: ReplayTurn[];
}

/**
 * What savings are measured against.
 * - `recorded`: what the run really cost, from its usage.
 * - `none`: without usage, or on another model, the run with no compaction.
 * - `fitted`: where that would not fit the model's window, a run that is summarised only when it must be.
 */
export type Baseline = 'recorded' | 'none' | 'fitted';

/** `auto` at one value of `retention`. */
export interface SweepPoint extends ReplayFigures<'auto'> {
  retention: number;
}

export interface Recommendation {
  retention: number;
  /** Why, in words. */
  reason: string;
  /** A line of JavaScript that applies it. */
  code: string;
}

export interface ReplayResult {
  format: Format;
  model: string;
  /** The ceiling in force. */
  maxTokens: number;
  /** `null` for a model that is not built in. Dated and prefixed names resolve. */
  contextWindow: number | null;
  /** The prices billed, with the write price of the cache lifetime in force. */
  prices: Required<Prices>;
  /** The prices billed for requests above a size, if any request was that large. */
  tier: { above: number; prices: Required<Prices> } | null;
  /** The first row of a table. Its `turns` line up with those of `runs`. */
  baseline: ReplayRun<Baseline>;
  /** `none` first. */
  runs: ReplayRun[];
  /** By rising `retention`. Empty unless `options.sweep` is set. */
  sweep: SweepPoint[];
  recommendation: Recommendation | null;
  /** What changes how the figures should be read, such as a lowered ceiling. Show these beside them. */
  warnings: string[];
  /** What the figures take for granted, and what was left out or mended, in words. */
  assumptions: string[];
}

/** Several results, added up. */
export interface ReplayTotal extends Pick<ReplayResult, 'sweep' | 'recommendation'> {
  /** `mixed` if the results have different kinds. */
  baseline: ReplayFigures<Baseline | 'mixed'>;
  runs: ReplayFigures[];
}

export interface KnownModel {
  name: string;
  contextWindow: number;
  /** How long a prefix stays cached by default. */
  cacheLifetimeMs: number;
  prices: Required<Prices>;
}
