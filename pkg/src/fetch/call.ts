// The arguments of one call to `fetch`, and how to send them on, changed or not.
import type { Fetch } from './types.js';

const NAME_HEADER = 'x-compactor-conversation';
const CREDENTIAL_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key', 'cf-aig-authorization', 'openai-organization', 'openai-project'];
const CREDENTIAL_PARAMETERS = ['key', 'api-key', 'api_key', 'access_token'];
const SIGNATURE_HEADERS = ['x-amz-content-sha256', 'content-digest', 'content-md5', 'digest', 'signature'];
/** They describe the body that the caller wrote. */
const BODY_HEADERS = ['content-length', 'content-encoding'];
export const MAX_BODY_BYTES = 64e6;

export interface Changes {
  body: string;
  path?: string;
  signal?: AbortSignal;
  /** It is not the request that the caller's idempotency key stands for. */
  isExtra?: boolean;
}

const isStream = (body: unknown): boolean => typeof body === 'object' && body !== null && ('getReader' in body || Symbol.asyncIterator in body);

export class Call {
  readonly url: URL | undefined;
  readonly method: string;
  readonly signal: AbortSignal | undefined;
  /** The caller's name for the conversation. */
  readonly name: string | undefined;
  readonly #upstream: Fetch;
  readonly #input: string | URL | Request;
  readonly #request: Request | undefined;
  readonly #headers: Headers;
  #init: RequestInit | undefined;

  constructor(upstream: Fetch, input: string | URL | Request, init: RequestInit | undefined) {
    const request = typeof input === 'object' && 'url' in input ? input : undefined;
    const [address, base] = [request?.url ?? String(input), globalThis.location?.href];
    this.url = URL.canParse(address, base) ? new URL(address, base) : undefined;
    this.method = (init?.method ?? request?.method ?? 'GET').toUpperCase();
    this.signal = init?.signal ?? request?.signal;
    this.#headers = new Headers(init?.headers ?? request?.headers);
    this.name = this.#headers.get(NAME_HEADER) || undefined;
    this.#init = this.#headers.has(NAME_HEADER) ? { ...init, headers: this.#headers } : init;
    this.#headers.delete(NAME_HEADER);
    this.#upstream = upstream;
    this.#input = input;
    this.#request = request;
  }

  get path(): string {
    return this.url?.pathname ?? '';
  }

  /** The provider and the account. It is only ever fingerprinted. */
  get owner(): unknown {
    return [this.url?.origin, CREDENTIAL_HEADERS.map((name) => this.#headers.get(name)), CREDENTIAL_PARAMETERS.map((name) => this.url?.searchParams.get(name))];
  }

  /** A signature over the body would not fit another. */
  get isSigned(): boolean {
    return SIGNATURE_HEADERS.some((name) => this.#headers.has(name)) || (this.#headers.get('authorization') ?? '').startsWith('AWS4-');
  }

  /** Decompressed, or `undefined` if it is too large or in an encoding that the host lacks. */
  async readBody(): Promise<Uint8Array | undefined> {
    const given = this.#init?.body ?? this.#request?.clone().body;
    const bytes = new Uint8Array(await new Response(given).arrayBuffer());
    if (isStream(this.#init?.body)) this.#init = { ...this.#init, body: bytes };
    const encoding = this.#headers.get('content-encoding')?.toLowerCase() ?? 'identity';
    if (encoding !== 'identity') return decompressed(bytes, encoding).catch(() => undefined);
    return bytes.length <= MAX_BODY_BYTES ? bytes : undefined;
  }

  sendAsItCame(): Promise<Response> {
    // A browser's `fetch` refuses to be called as a method.
    const upstream = this.#upstream;
    return upstream(this.#input, this.#init);
  }

  send({ body, path = this.path, signal = this.signal, isExtra }: Changes): Promise<Response> {
    const headers = new Headers(this.#headers);
    for (const name of BODY_HEADERS) headers.delete(name);
    if (isExtra) headers.delete('idempotency-key');
    const input = path === this.path ? this.#input : Object.assign(new URL(this.url!), { pathname: path }).href;
    const upstream = this.#upstream;
    return upstream(input, { redirect: this.#request?.redirect, ...this.#init, method: this.method, headers, body, signal });
  }
}

async function decompressed(bytes: Uint8Array<ArrayBuffer>, encoding: string): Promise<Uint8Array> {
  let size = 0;
  const capped = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      if ((size += chunk.length) > MAX_BODY_BYTES) throw new RangeError('The body is too large.');
      output.enqueue(chunk);
    },
  });
  const stream = new Response(bytes).body!.pipeThrough(new DecompressionStream(encoding as CompressionFormat)).pipeThrough(capped);
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
