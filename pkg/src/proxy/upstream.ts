// Node's own `fetch` would add headers, follow redirects to other hosts and give up on a model that takes five minutes.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { Readable } from 'node:stream';
import type { Fetch } from '../fetch/types.js';

/** They concern one connection, and not the message. */
const HOP_HEADERS = new Set(['connection', 'keep-alive', 'proxy-authenticate', 'proxy-authorization', 'proxy-connection', 'te', 'trailer', 'transfer-encoding', 'upgrade', 'host', 'expect', 'http2-settings']);
const WITHOUT_BODY = new Set([204, 205, 304]);

export function endToEndHeaders({ headersDistinct, headers: { connection = '' } }: IncomingMessage): Headers {
  const listed = connection.toLowerCase().split(/\s*,\s*/);
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(headersDistinct)) {
    if (!HOP_HEADERS.has(name) && !listed.includes(name)) for (const value of values) headers.append(name, value);
  }
  return headers;
}

/** Takes what the proxy passes: an address, and a body of text or bytes. */
export const sendUpstream: Fetch = async (input, { method, headers, body, signal } = {}) => {
  const url = new URL(String(input));
  const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
    // A compressed reply would hide its usage.
    const sent = { ...Object.fromEntries(new Headers(headers)), 'accept-encoding': 'identity' };
    const request = url.protocol === 'https:' ? httpsRequest : httpRequest;
    request(url, { method, headers: sent, signal: signal ?? undefined }, resolve).on('error', reject).end(body);
  });
  const status = incoming.statusCode!;
  const stream = WITHOUT_BODY.has(status) ? (incoming.resume(), null) : (Readable.toWeb(incoming) as ReadableStream<Uint8Array>);
  return new Response(stream, { status, headers: endToEndHeaders(incoming) });
};
