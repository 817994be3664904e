import { CompactorError, createCompactor } from 'context-compactor';
import type { CompactorOptions, Format } from 'context-compactor';
import { Conversations, isKnownRoute, readRequest } from 'context-compactor/sharing';
import { Body } from './fetch/body.js';
import { Call, MAX_BODY_BYTES } from './fetch/call.js';
import { Exchange } from './fetch/exchange.js';
import { summarizer } from './fetch/summarizer.js';
import type { Fetch, FetchOptions, PassThrough } from './fetch/types.js';

export type { Store } from 'context-compactor/sharing';
export type { Fetch, FetchOptions, Outcome, PassThrough, RequestInfo } from './fetch/types.js';

type Pass = Omit<PassThrough, 'path'>;

/** An agent's own model is often a slow one, and a summary that is given up on has still been paid for. */
const SUMMARY_TIMEOUT_MS = 120_000;

const refuse = (message: string) => new CompactorError('invalid_options', message);

/** A `fetch` for a provider's client that compacts each request on its way. What it does not understand goes through as it is. */
export function compactingFetch(options: FetchOptions = {}): Fetch {
  check(options);
  // Taken now, so that the result may itself become the global `fetch`.
  const { fetch: upstream = fetch, maxConversations, store, dryRun, onReport, onOutcome, onPassThrough, summaryModel, ...shared } = options;
  const conversations = new Conversations({ maxConversations, store });
  const summaryName = typeof summaryModel === 'object' ? summaryModel?.name : summaryModel || undefined;
  // Mistakes in the options show here, and not as requests that pass through.
  createCompactor({ ...shared, format: 'openai-chat', maxTokens: shared.maxTokens ?? Number.MAX_SAFE_INTEGER, summaryModel: summaryModel || undefined });

  function optionsFor(call: Call, body: Body, format: Format, name: string): CompactorOptions {
    const model = typeof shared.model === 'string' ? shared.model : { name, ...shared.model };
    if (dryRun) return { ...shared, format, model, summarize: undefined, classify: undefined };
    if (summaryModel === false) return { ...shared, format, model };
    const { timeoutMs = SUMMARY_TIMEOUT_MS, summarize = summarizer(call, body, format, summaryName) } = shared;
    const ownModel = shared.summarize ? undefined : model;
    return { ...shared, format, model, summaryModel: summaryModel ?? ownModel, summarize, timeoutMs };
  }

  async function prepare(call: Call): Promise<Exchange | Pass> {
    if (call.method !== 'POST' || !isKnownRoute(call.path)) return { reason: 'route', message: 'It is not a call to a model that we know.' };
    if (call.isSigned) return { reason: 'signed', message: 'Its signature covers the body.' };
    const bytes = await call.readBody();
    if (!bytes) return { reason: 'body', message: `The body is over ${MAX_BODY_BYTES / 1e6} MB, or cannot be decompressed.` };
    const request = readRequest(call.path, bytes);
    if ('reason' in request) return request;
    const body = new Body(bytes, request);
    const arrival = { history: body.history, owner: call.owner, preamble: body.preamble, name: call.name };
    const visit = await conversations.open(optionsFor(call, body, request.format, request.model), arrival).catch((error: unknown) => {
      // The other options have been checked.
      if (error instanceof CompactorError && error.code === 'invalid_options') return error;
      throw error;
    });
    if (visit instanceof CompactorError) return { reason: 'unknown_model', message: visit.message };
    const exchange = new Exchange(call, request, body, visit, { dryRun, onReport, onOutcome });
    await exchange.compact();
    return exchange;
  }

  return async (input, init) => {
    const call = new Call(upstream, input, init);
    const prepared = await prepare(call).catch((error: unknown): Pass => {
      call.signal?.throwIfAborted();
      return { reason: 'failure', message: error instanceof Error ? error.message : String(error), error };
    });
    if (prepared instanceof Exchange) return prepared.send();
    onPassThrough?.({ ...prepared, path: call.path });
    return call.sendAsItCame();
  };
}

function check(options: FetchOptions): void {
  if (typeof options !== 'object' || options === null) throw refuse('`options` must be an object. To wrap a `fetch` of your own, pass `{ fetch }`.');
  if ('format' in options) throw refuse("`format` cannot be given: it follows from each request's route.");
  for (const name of ['state', 'prepared']) if (name in options) throw refuse(`\`${name}\` belongs to one conversation: give a \`store\` instead.`);
  for (const name of ['fetch', 'onReport', 'onOutcome', 'onPassThrough'] as const) {
    if (options[name] !== undefined && typeof options[name] !== 'function') throw refuse(`\`${name}\` must be a function.`);
  }
  if (options.dryRun !== undefined && typeof options.dryRun !== 'boolean') throw refuse('`dryRun` must be true or false.');
  if (options.summaryModel === false && options.summarize) throw refuse('`summarize` has no effect when `summaryModel` is false.');
  if (typeof options.summaryModel === 'object' && options.summaryModel && !options.summaryModel.name && !options.summarize) throw refuse('`summaryModel` needs a `name` to call the model by.');
}
