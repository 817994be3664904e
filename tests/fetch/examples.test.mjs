import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/shell.mjs';
import { CEILING, agentRequests, providerFor } from '../support/agent-run.mjs';
import { exec, tempFolder } from '../support/installed.mjs';
import { listen } from '../support/listen.mjs';
import { startWorker } from '../support/workerd.mjs';
import { CLIENTS } from './clients.mjs';
import { SUMMARY, asksForSummary, chat } from './histories.mjs';

const SECRET = 'synthetic-secret';
const startGateway = (upstream, { vars = { API_SECRET: SECRET }, persist } = {}) =>
  startWorker({ config: join(root, 'examples/gateway/wrangler.jsonc'), vars: { UPSTREAM: upstream, UPSTREAM_KEY: 'upstream-key', MAX_TOKENS: '4000', ...vars }, persist });

test('the fetch example finishes a long run under its ceiling', async (t) => {
  const provider = await providerFor(t);
  assert.match(await exec('node', ['examples/fetch.ts'], { env: provider.env }), /Done\.\n$/);
  assert.equal(agentRequests(provider).length, 31);
  assert.ok(agentRequests(provider).every(({ tokens }) => tokens <= CEILING));
});

test('the gateway compacts for each client, and a conversation survives a restart', async (t) => {
  const provider = await providerFor(t, { reply: (request) => ({ text: asksForSummary(request) ? SUMMARY : 'Fine.' }) });
  const persist = tempFolder();
  for (const [turns, summaries] of [[30, 4], [31, 0]]) {
    const gateway = await startGateway(provider.url, { persist });
    try {
      const asks = Object.values(CLIENTS).map((start, index) => start(`${gateway.url}/conversations/c${index}`, undefined, SECRET));
      assert.deepEqual(await Promise.all(asks.map((ask) => ask(chat(turns), { stream: true }))), Array(4).fill('Fine.'));
    } finally {
      await gateway.close();
    }
    const requests = provider.requests.splice(0);
    assert.equal(requests.filter(asksForSummary).length, summaries);
    assert.ok(requests.filter((request) => !asksForSummary(request)).every(({ text, tokens }) => text.includes(SUMMARY) && tokens <= 4_000));
  }
});

test("the gateway wants its secret, swaps it for the provider's key, and follows no redirect", async (t) => {
  const seen = [];
  const upstream = await listen((incoming, response) => (seen.push(incoming), incoming.resume(), response.writeHead(307, { location: '/elsewhere' }).end()));
  t.after(upstream.close);
  const gateway = await startGateway(upstream.url);
  t.after(gateway.close);
  const body = JSON.stringify({ model: 'claude-sonnet-4-6', messages: chat(1) });
  const statusOf = async (path, headers) => (await gateway.fetch(path, { method: 'POST', body, headers, redirect: 'manual' })).status;

  for (const headers of [{}, { 'x-api-key': 'wrong' }, { authorization: 'Bearer ' }]) assert.equal(await statusOf('/conversations/a/v1/messages', headers), 401);
  assert.equal(await statusOf('/v1/messages', { 'x-api-key': SECRET }), 404);
  assert.equal(seen.length, 0);

  for (const path of ['/v1/messages?beta=true', '/v1/other']) assert.equal(await statusOf(`/conversations/a${path}`, { 'x-api-key': SECRET, cookie: SECRET }), 307);
  assert.deepEqual(seen.map(({ url, headers }) => [url, headers['x-api-key']]), [['/v1/messages?beta=true', 'upstream-key'], ['/v1/other', 'upstream-key']]);
  assert.ok(!seen.flatMap(({ rawHeaders }) => rawHeaders).includes(SECRET));
});
