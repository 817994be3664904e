import type { Cause, CompactorOptions, Format, Policy, Prices } from './types.js';

/** One recorded request. Usage is optional: it tells the replay how large the request was, but never what the cache served. */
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
}

export interface Transcript {
  format: Format;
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
  onProgress?: (done: number, total: number) => void;
}

export interface ReplayTurn {
  /** It sent the messages before this index; in `ai-sdk-ui`, perhaps only the first steps of the last. */
  upTo: number;
  tokens: number;
  cachedTokens: number;
  /** USD for this request's input and for any summary. */
  cost: number;
  compacted: boolean;
  /** The cache served under nine tenths of what the request before had left in it, for whatever reason. */
  cacheMiss: boolean;
  /** The agent's real next step quoted something that this prompt no longer held. */
  blind: boolean;
  cause: Cause | null;
}

export interface ReplayRun {
  policy: Policy | 'none';
  bill: number;
  cacheHitRate: number;
  peakTokens: number;
  compactions: number;
  blindSteps: number;
  /** Requests above the ceiling. */
  over: number;
  /** The cached-token price, in USD per million, above which this policy beats no compaction. `null` if there is none. */
  breakEvenCacheRead: number | null;
  /** Why the run stopped early, if it did. */
  error: string | null;
  turns: ReplayTurn[];
}

export interface ReplayResult {
  format: Format;
  model: string;
  maxTokens: number;
  /** The prices used. */
  prices: Required<Prices>;
  /** `none` first. */
  runs: ReplayRun[];
  /** What the figures take for granted, in words. */
  assumptions: string[];
}

export interface KnownModel {
  name: string;
  contextWindow: number;
  prices: Required<Prices>;
}
