// Drives the live tab against endpoints on loopback.
import { request as forward } from 'node:http';
import { listen } from '../support/listen.mjs';
import { startProvider } from '../support/provider.mjs';

export const KEY = 'synthetic-key-5f1c';
const CORS = { 'access-control-allow-origin': '*', 'access-control-allow-headers': 'authorization, content-type' };

/** A loopback endpoint that a page may call. `keys` collects each request's authorization. */
export async function startEndpoint(t, handler) {
  const keys = [];
  const { url, close } = await listen((request, response) => {
    response.setHeaders(new Headers(CORS));
    if (request.method === 'OPTIONS') return response.end();
    keys.push(request.headers.authorization);
    handler(request, response);
  });
  t.after(close);
  return { url, keys };
}

export async function openChat(t, visit, url) {
  const { page, requests } = await visit({}, '#/live');
  t.after(() => page.close());
  await page.waitForSelector('#send:enabled');
  const fields = { '#base-url': `${url}/v1`, '#api-key': KEY, '#chat-model': 'gpt-5.4-mini', '#callback-model': 'gpt-5.6-luna' };
  for (const [field, value] of Object.entries(fields)) await page.fill(field, value);
  requests.length = 0;
  return { page, requests };
}

export async function chatWithProvider(t, visit, options) {
  const provider = await startProvider(options);
  t.after(provider.close);
  const endpoint = await startEndpoint(t, (request, response) =>
    request.pipe(forward(provider.url + request.url, { method: 'POST' }, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))).on('error', () => response.destroy())));
  return { provider, endpoint, ...(await openChat(t, visit, endpoint.url)) };
}

export async function write(page, text) {
  await page.fill('#draft', text);
  await page.press('#draft', 'Enter');
}

export async function say(page, text) {
  await write(page, text);
  await page.waitForSelector('#send:enabled');
}
