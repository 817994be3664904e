import type { Cause, CompactorOptions, Format, Policy } from './types.js';

/** One recorded request. Usage is optional, and only ever compared with. */
export interface RecordedCall {
  /** It sent the messages before this index. */
  upTo: number;
  /** Epoch milliseconds. */
  at?: number | null;
  input?: number | null;
  cacheRead?: number | null;
  cacheWrite?: number | null;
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
}

export interface ReplayOptions extends Pick<CompactorOptions, 'model' | 'maxTokens' | 'reserveTokens' | 'cache' | 'keepTurns' | 'stride' | 'threshold' | 'retention' | 'summaryModel'> {
  /** Default: all four. A run with no compaction is always included. */
  policies?: Policy[];
  onProgress?: (done: number, total: number) => void;
}

export interface ReplayTurn {
  upTo: number;
  tokens: number;
  cachedTokens: number;
  /** USD for this request's input and for any summary. */
  cost: number;
  compacted: boolean;
  /** The cache could not serve the request before, for whatever reason. */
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
  model: string;
  maxTokens: number;
  /** `none` first. */
  runs: ReplayRun[];
  /** What the figures take for granted, in words. */
  assumptions: string[];
}
