// A small client for OpenAI-compatible Chat Completions. It is the only code on the page that uses the network.
import { complaintIn, parsed, textOf, type Chunk } from './chunks.ts';

export interface Endpoint {
  baseUrl: string;
  key: string;
}

export interface ChatMessage {
  role: 'system' | 'user' | 'assistant';
  content: string;
}

export interface Completion {
  text: string;
  finishReason?: string;
  usage?: unknown;
  /** Why the text is not the whole reply, if it is not. */
  cutOff?: string;
}

const LONGEST_ERROR = 500;
/** A shorter key is a placeholder such as `x`, and hiding it would garble ordinary words. */
const SHORTEST_SECRET = 6;
const END_OF_STREAM = '[DONE]';
const NATURAL_ENDS = new Set(['stop', 'end_turn', 'stop_sequence', 'eos', 'eos_token']);
const EARLY_ENDS = new Map([
  ['length', 'The model reached its length limit.'],
  ['content_filter', "The endpoint's content filter stopped it."],
  ['error', 'The endpoint failed while writing it.'],
]);

/** What an endpoint said against a request. Some quote the key back, and it must not end up on screen. */
class EndpointError extends Error {
  /** The whole answer, in which the compactor looks for the model's limit. */
  readonly body: string;

  constructor({ key }: Endpoint, opening: string, body: string) {
    const withoutKey = (text: string): string => (key.length >= SHORTEST_SECRET ? text.replaceAll(key, '[your key]') : text);
    const chunk = parsed(body);
    // Written afresh, because the endpoint's own JSON may have escaped part of the key.
    const plainBody = chunk ? JSON.stringify(chunk) : body;
    const detail = withoutKey(complaintIn(chunk) ?? plainBody).trim().slice(0, LONGEST_ERROR);
    super(detail ? `${opening}: ${detail}` : `${opening}.`);
    this.body = withoutKey(plainBody);
  }
}

function completionsUrl(baseUrl: string): URL {
  const url = URL.parse(baseUrl);
  if (!url) throw new Error(`The base URL “${baseUrl}” is not a web address.`);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, '/chat/completions');
  return url;
}

async function post({ baseUrl, key }: Endpoint, body: object, signal: AbortSignal): Promise<Response> {
  const url = completionsUrl(baseUrl);
  if (!/^[ -~]*$/.test(key)) throw new Error('The API key holds a character that cannot be sent. Try pasting it again.');
  const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
  try {
    // A redirect would take the conversation to an address that the user did not name.
    return await fetch(url, { method: 'POST', headers, body: JSON.stringify(body), signal, redirect: 'error', credentials: 'omit', referrerPolicy: 'no-referrer' });
  } catch (cause) {
    signal.throwIfAborted();
    throw new Error(`Could not reach ${url.origin}, or it hung up. Check the address, and that it allows requests from this page (CORS) and does not redirect.`, { cause });
  }
}

/** The data of each server-sent event. Leaving the loop closes the connection. */
async function* events(body: NonNullable<Response['body']>): AsyncGenerator<string> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let unfinished = '', isDone = false; !isDone; ) {
      const { done, value = '\n' } = await reader.read();
      const lines = (unfinished + value).split('\n');
      [unfinished, isDone] = [lines.pop() ?? '', done];
      yield* lines.filter((line) => line.startsWith('data:')).map((line) => line.slice('data:'.length).trim()).filter(Boolean);
    }
  } finally {
    await reader.cancel();
  }
}

/** A reply as it arrives. */
class Reading {
  readonly completion: Completion = { text: '' };
  refusal = '';
  readonly #endpoint: Endpoint;
  readonly #onText: ((text: string) => void) | undefined;

  constructor(endpoint: Endpoint, onText: ((text: string) => void) | undefined) {
    this.#endpoint = endpoint;
    this.#onText = onText;
  }

  async read(response: Response): Promise<void> {
    if (response.body && response.headers.get('content-type')?.includes('text/event-stream')) return this.#readStream(response.body);
    const body = await response.text();
    const chunk = parsed(body);
    if (!chunk?.choices && !complaintIn(chunk)) throw new EndpointError(this.#endpoint, 'The endpoint did not send a chat completion', body);
    this.#add(chunk, body);
  }

  async #readStream(body: NonNullable<Response['body']>): Promise<void> {
    for await (const data of events(body)) {
      if (data === END_OF_STREAM) return;
      const chunk = parsed(data);
      if (!chunk) throw new EndpointError(this.#endpoint, 'The stream broke off with an event that is not JSON', data);
      this.#add(chunk, data);
    }
    if (!this.completion.finishReason) throw new Error('The stream ended before the reply did.');
  }

  #add(chunk: Chunk | undefined, source: string): void {
    const { completion } = this;
    const choice = chunk?.choices?.[0];
    const written = choice?.delta ?? choice?.message;
    completion.text += textOf(written?.content);
    this.refusal += written?.refusal ?? '';
    if (complaintIn(chunk)) throw new EndpointError(this.#endpoint, 'The endpoint reported an error', source);
    completion.finishReason = choice?.finish_reason || completion.finishReason;
    completion.usage = chunk?.usage ?? completion.usage;
    this.#onText?.(completion.text);
  }
}

function earlyEnd({ refusal, completion: { finishReason } }: Reading): Error | undefined {
  if (refusal) return new Error(`The model refused: ${refusal}`);
  if (!finishReason || NATURAL_ENDS.has(String(finishReason).toLowerCase())) return undefined;
  return new Error(EARLY_ENDS.get(finishReason) ?? `The endpoint ended it with “${finishReason}”.`);
}

/**
 * Asks for one reply. With `onText` it streams, and reports the text so far at every sign of life.
 * A reply that breaks off is given as far as it came, with `cutOff`. If nothing came, the cause is thrown.
 */
export async function complete(endpoint: Endpoint, model: string, messages: ChatMessage[], signal: AbortSignal, onText?: (text: string) => void): Promise<Completion> {
  const response = await post(endpoint, { model, messages, ...(onText && { stream: true, stream_options: { include_usage: true } }) }, signal);
  if (!response.ok) throw new EndpointError(endpoint, `The endpoint answered ${response.status}`, await response.text().catch(() => ''));
  const reading = new Reading(endpoint, onText);
  const { completion } = reading;
  const broken = await reading.read(response).catch((cause: Error) => {
    // Once the model has finished, only the usage can be lost.
    if (completion.finishReason) return undefined;
    if (signal.aborted) return new Error('You stopped it.');
    // `fetch` reports every network fault as a `TypeError`.
    return cause instanceof TypeError ? new Error('The connection to the endpoint was lost.', { cause }) : cause;
  });
  const fault = broken ?? earlyEnd(reading);
  if (completion.text.trim()) return { ...completion, cutOff: fault?.message };
  throw broken ?? new Error(`The endpoint sent a reply with no text. ${fault?.message ?? ''}`.trim());
}
