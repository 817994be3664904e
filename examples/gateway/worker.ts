// A client's base URL is `/conversations/NAME`, and its API key is the gateway's secret. The provider's key stays here.
import { isSecret } from '../secret.ts';
import type { Env } from './conversation.ts';

export { Conversation } from './conversation.ts';

const KEY_HEADERS = ['authorization', 'x-api-key', 'x-goog-api-key'];
const FORWARDED_HEADERS = /^(accept$|content-(type|encoding)$|anthropic-|openai-beta$)/;
/** An isolate has 128 MB, and a body is held a few times over. */
const MAX_BODY_BYTES = 16e6;

export default {
  async fetch(request, env) {
    const keyHeader = KEY_HEADERS.find((name) => request.headers.has(name));
    const offered = keyHeader && request.headers.get(keyHeader)?.replace(/^Bearer /, '');
    if (!keyHeader || !(await isSecret(offered, env.API_SECRET))) return new Response('Unauthorized', { status: 401 });
    if (!env.UPSTREAM_KEY) return new Response('UPSTREAM_KEY is not set', { status: 500 });

    const { pathname, search } = new URL(request.url);
    const [, name, path] = pathname.match(/^\/conversations\/([\w-]{1,64})(\/.*)$/) ?? [];
    if (!name) return new Response('Use /conversations/NAME as the base URL', { status: 404 });
    if (request.body && !request.headers.has('content-length')) return new Response('Send a Content-Length', { status: 411 });
    if (Number(request.headers.get('content-length')) > MAX_BODY_BYTES) return new Response('Request entity too large', { status: 413 });

    const headers = new Headers([...request.headers].filter(([header]) => FORWARDED_HEADERS.test(header)));
    headers.set(keyHeader, keyHeader === 'authorization' ? `Bearer ${env.UPSTREAM_KEY}` : env.UPSTREAM_KEY);
    const { method, body, signal } = request;
    return env.CONVERSATIONS.getByName(name).fetch(env.UPSTREAM.replace(/\/$/, '') + path + search, { method, headers, body, signal, redirect: 'manual' });
  },
} satisfies ExportedHandler<Env>;
