// A small client for OpenAI-compatible Chat Completions. It is the only code on the page that uses the network.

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
}

interface Chunk {
  choices?: { delta?: { content?: string | null }; message?: { content?: string | null }; finish_reason?: string | null }[];
  usage?: unknown;
  error?: { message?: string } | string;
}

const LONGEST_ERROR = 500;

function completionsUrl(baseUrl: string): URL {
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, '/chat/completions');
  return url;
}

function parsed(text: string): Chunk | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Some endpoints quote the key back, and it must not end up on screen. */
function refusal({ key }: Endpoint, opening: string, body: string): Error {
  const error = parsed(body)?.error;
  const detail = String((typeof error === 'string' ? error : error?.message) ?? body);
  return Object.assign(new Error(`${opening}: ${(key ? detail.replaceAll(key, '[your key]') : detail).slice(0, LONGEST_ERROR)}`), { body });
}

/** The data of each server-sent event, or the whole body from an endpoint that does not stream. */
async function* payloads(response: Response): AsyncGenerator<string> {
  if (!response.body || !response.headers.get('content-type')?.includes('text/event-stream')) return yield await response.text();
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = '', isDone = false; !isDone; ) {
    const { done, value = '\n' } = await reader.read();
    const lines = (unfinished + value).split('\n');
    [unfinished, isDone] = [lines.pop() ?? '', done];
    yield* lines.filter((line) => line.startsWith('data:')).map((line) => line.slice('data:'.length).trim()).filter((data) => data && data !== '[DONE]');
  }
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
    throw new Error(`Could not reach ${url.origin}. Check the address, and that it allows requests from this page (CORS) and does not redirect.`, { cause });
  }
}

/** Asks for one reply. With `onText` it streams, and reports the text so far. */
export async function complete(endpoint: Endpoint, model: string, messages: ChatMessage[], signal: AbortSignal, onText?: (text: string) => void): Promise<Completion> {
  const response = await post(endpoint, { model, messages, ...(onText && { stream: true, stream_options: { include_usage: true } }) }, signal);
  if (!response.ok) throw refusal(endpoint, `The endpoint answered ${response.status}`, await response.text());
  const completion: Completion = { text: '' };
  for await (const payload of payloads(response)) {
    const chunk = parsed(payload);
    if (!chunk || chunk.error) throw refusal(endpoint, 'The endpoint did not send a chat completion', payload);
    const choice = chunk.choices?.[0];
    completion.text += (choice?.delta ?? choice?.message)?.content ?? '';
    completion.finishReason = choice?.finish_reason ?? completion.finishReason;
    completion.usage = chunk.usage ?? completion.usage;
    onText?.(completion.text);
  }
  if (!completion.text) throw new Error('The endpoint sent a reply with no text.');
  return completion;
}
