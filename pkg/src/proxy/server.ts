// Serves a `fetch` to programs on this machine, for one upstream.
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Fetch } from '../fetch/types.js';
import { endToEndHeaders } from './upstream.js';

export interface ProxySettings {
  upstream: URL;
  maxBodyBytes: number;
  fetch: Fetch;
  /** For a request that we answer ourselves. */
  onRefusal(status: number, message: string): void;
}

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A page can reach a loopback port, from its own origin or under a name that it has pointed here. */
function checkCaller({ headers, socket }: IncomingMessage): void {
  const ownHosts = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  if (!ownHosts.includes(headers.host?.toLowerCase() ?? '')) throw new Refusal(403, `The Host header must be ${ownHosts.join(' or ')}.`);
  const site = headers['sec-fetch-site'];
  if (headers.origin !== undefined || (site !== undefined && site !== 'none')) throw new Refusal(403, 'Requests from web pages are refused.');
  if (headers.upgrade?.toLowerCase() === 'websocket') throw new Refusal(426, 'WebSockets are not served. Use HTTP.');
}

/** Only the path and the query come from the client. A base path that both give, such as `/v1`, counts once. */
function addressOf(target: string, upstream: URL): string {
  if (!target.startsWith('/')) throw new Refusal(400, 'Ask for a path. This is not a general HTTP proxy.');
  const { pathname, search } = new URL(`http://localhost${target}`);
  const base = upstream.pathname.replace(/\/$/, '');
  const address = new URL(upstream.origin);
  address.pathname = pathname.startsWith(`${base}/`) ? pathname : base + pathname;
  address.search = search;
  return address.href;
}

async function readBody(request: IncomingMessage, maxBytes: number): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const tooLarge = () => new Refusal(413, `The body is over the limit of ${maxBytes / 1e6} MB. See --max-body-mb.`);
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    if ((size += chunk.length) > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return size > 0 ? Buffer.concat(chunks) : undefined;
}

async function forward(request: IncomingMessage, response: ServerResponse, { upstream, maxBodyBytes, fetch }: ProxySettings): Promise<void> {
  checkCaller(request);
  const address = addressOf(request.url ?? '', upstream);
  const left = new AbortController();
  response.on('close', () => response.writableFinished || left.abort());
  const body = await readBody(request, maxBodyBytes);
  const answer = await fetch(address, { method: request.method, headers: endToEndHeaders(request), body, signal: left.signal });
  response.writeHead(answer.status, [...answer.headers].flat()).flushHeaders();
  await pipeline(answer.body ?? [], response);
}

export function proxyServer(settings: ProxySettings): Server {
  // Without a timeout, an idle connection never closes just as its client reuses it.
  return createServer({ keepAliveTimeout: 0 }, (request, response) => {
    forward(request, response, settings).catch((error: NodeJS.ErrnoException) => {
      // A reply that broke off must not look complete.
      if (response.headersSent || response.destroyed) return void response.destroy();
      const { status, message } = error instanceof Refusal ? error : new Refusal(502, `${settings.upstream.origin} gave no answer (${error.code ?? error.name}).`);
      settings.onRefusal(status, message);
      // A client that is still sending would miss the answer if the connection closed.
      request.resume();
      const body = { type: 'error', error: { type: 'proxy_error', message: `context-compactor proxy: ${message}` } };
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    });
  });
}
