import type { CompactorOptions, ModelSpec, Report } from 'context-compactor';
import type { Store } from 'context-compactor/sharing';

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** Which request an event is about. The path has no query, since that may hold a key. */
export interface RequestInfo {
  path: string;
  model: string;
}

/** A request that went on as it came. */
export interface PassThrough {
  reason: 'route' | 'body' | 'signed' | 'provider_history' | 'provider_compaction' | 'unknown_model' | 'failure';
  message: string;
  path: string;
  /** For `failure`: what was thrown. */
  error?: unknown;
}

/** What compaction has done for one answered request. */
export interface Outcome extends RequestInfo {
  /** The size of the body as it came, and as compacted. */
  bytes: number;
  compactedBytes: number;
  /** USD, less the cost of summaries. It is negative on a turn that rewrites the cache, and `null` without prices. */
  saving: number | null;
}

/** The options of `createCompactor`, less `format` and `state`. `model` defaults to each request's own. */
export interface FetchOptions extends Omit<CompactorOptions, 'format' | 'state' | 'prepared' | 'summaryModel'> {
  /** A cheaper model at the same address, or `false` for no summaries. Default: the request's own, over its cached prefix. */
  summaryModel?: string | ModelSpec | false;
  /** What sends the requests. Default: the global `fetch`. */
  fetch?: Fetch;
  /** How many conversations to keep in memory. Default 200. */
  maxConversations?: number;
  /** Keeps the state in place of memory. */
  store?: Store;
  /** Sends every request as it came and asks for no summary, but reports what would have been done. */
  dryRun?: boolean;
  /** Called before each compacted request is sent. */
  onReport?: (report: Report, request: RequestInfo) => void;
  /** Called when its reply has ended. */
  onOutcome?: (outcome: Outcome) => void;
  onPassThrough?: (passThrough: PassThrough) => void;
}
