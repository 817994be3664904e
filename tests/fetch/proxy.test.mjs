import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { providerFor } from '../support/agent-run.mjs';
import { listen } from '../support/listen.mjs';
import { CLIENTS } from './clients.mjs';
import { SUMMARY, asksForSummary, chat } from './histories.mjs';
import { CLI, startProxy } from './proxy-process.mjs';

const KEY = 'sk-private-0123';
const reply = (asked) => ({ text: asksForSummary(asked) ? SUMMARY : 'Fine.' });

async function proxyFor(t, upstream, ...flags) {
  const proxy = await startProxy(upstream, ...flags);
  t.after(proxy.stop);
  return proxy;
}

async function serverFor(t, handler) {
  const server = await listen(handler);
  t.after(server.close);
  return server;
}

/** `fetch` would not send these headers and targets. */
async function raw({ url }, { body, ...options }) {
  const [response] = await once(request(url, options).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

test('it compacts, and prints each compaction and the saving, but no key', async (t) => {
  const provider = await providerFor(t, { reply });
  const proxy = await proxyFor(t, provider.url, '--max-tokens', '4000');
  const ask = CLIENTS.Anthropic(proxy.url, undefined, KEY);
  for (const turns of [60, 61, 62]) assert.equal(await ask(chat(turns), { stream: true }), 'Fine.');
  await raw(proxy, { path: `/v1/models?key=${KEY}` });
  const printed = await proxy.stop();
  assert.ok(provider.requests.at(-1).text.includes(SUMMARY));
  assert.equal(printed.match(/claude-sonnet-4-6: compacted [\d,]+ tokens to [\d,]+/g).length, 1);
  assert.match(printed, /So far: 3 requests, sent \d+ KB of \d+ KB; (saved|paid) about \$\d/);
  assert.match(printed, /\/v1\/models passed through unchanged/);
  assert.ok(!printed.includes(KEY));
});

test('a dry run changes nothing, and says what it would have saved', async (t) => {
  const provider = await providerFor(t, { reply });
  const proxy = await proxyFor(t, provider.url, '--max-tokens', '4000', '--dry-run');
  await CLIENTS['OpenAI Responses'](proxy.url)(chat(60));
  assert.deepEqual(provider.requests.map(({ body }) => body.input), [chat(60)]);
  assert.match(await proxy.stop(), /would have compacted[^]*would have saved about \$/);
});

test('an error that repeats the key reaches the client and not the log', async (t) => {
  const upstream = await serverFor(t, (incoming, response) => response.writeHead(401).end(`Bad key in ${incoming.rawHeaders}`));
  const proxy = await proxyFor(t, upstream.url, '--max-tokens', '4000');
  await assert.rejects(CLIENTS.Anthropic(proxy.url, undefined, KEY)(chat(30)), { status: 401, message: new RegExp(KEY) });
  const printed = await proxy.stop();
  assert.match(printed, /summary_failed/);
  assert.ok(!printed.includes(KEY));
});

test('it forwards to its upstream alone, and only for programs on this machine', async (t) => {
  const [seen, strayed] = [[], []];
  const other = await serverFor(t, (incoming, response) => (strayed.push(incoming.url), response.end()));
  const upstream = await serverFor(t, (incoming, response) => {
    seen.push(incoming);
    incoming.resume().on('end', () => response.writeHead(307, { location: other.url, 'set-cookie': ['a=1', 'b=2'] }).end());
  });
  const proxy = await proxyFor(t, `${upstream.url}/api/v1`, '--max-body-mb', '1');
  const { host: otherHost } = new URL(other.url);

  const REFUSED = [
    [403, { headers: { host: 'rebound.example' } }],
    [403, { headers: { host: otherHost } }],
    [403, { headers: { origin: 'https://page.example' } }],
    [403, { headers: { origin: 'null' } }],
    [403, { headers: { 'sec-fetch-site': 'cross-site' } }],
    [426, { headers: { connection: 'upgrade', upgrade: 'websocket' } }],
    [400, { path: `${other.url}/` }],
    [413, { method: 'POST', body: 'x'.repeat(3e6) }],
    [413, { method: 'POST', body: 'x'.repeat(3e6), headers: { 'transfer-encoding': 'chunked' } }],
  ];
  for (const [status, options] of REFUSED) assert.equal((await raw(proxy, options)).status, status, JSON.stringify(options).slice(0, 80));
  assert.equal(seen.length, 0);

  for (const path of ['/models?a=1', '/api/v1/models', `//${otherHost}/x`, '/../../x']) {
    const { status, headers } = await raw(proxy, { path, headers: { 'anthropic-beta': 'one,two' } });
    assert.deepEqual([status, headers['set-cookie']], [307, ['a=1', 'b=2']]);
  }
  assert.equal((await raw(proxy, { method: 'HEAD' })).status, 307);
  assert.deepEqual(seen.map(({ url }) => url), ['/api/v1/models?a=1', '/api/v1/models', `/api/v1//${otherHost}/x`, '/api/v1/x', '/api/v1/']);
  assert.deepEqual([seen[0].headers['anthropic-beta'], seen[0].headers.host, strayed], ['one,two', new URL(upstream.url).host, []]);
});

test('an upstream that gives no answer is a 502, and a client that leaves ends the upstream request', async (t) => {
  const [arrived, left] = [Promise.withResolvers(), Promise.withResolvers()];
  const upstream = await serverFor(t, (incoming, response) => (incoming.url === '/drop' ? response.destroy() : arrived.resolve(response.on('close', left.resolve))));
  const proxy = await proxyFor(t, upstream.url);
  const dropped = await raw(proxy, { path: '/drop' });
  assert.deepEqual([dropped.status, JSON.parse(dropped.text).error.type], [502, 'proxy_error']);

  const abort = new AbortController();
  const asked = assert.rejects(CLIENTS.Anthropic(proxy.url)(chat(1), { signal: abort.signal }));
  await arrived.promise;
  abort.abort();
  await Promise.all([asked, left.promise]);
});

test('wrong arguments are named', async (t) => {
  const { url } = await serverFor(t, () => {});
  const MISTAKES = [
    [2, /--upstream URL/, []],
    [2, /starts with https/, ['--upstream', 'localhost:1234']],
    [2, /no password/, ['--upstream', `${url}/?key=${KEY}`]],
    [2, /--max-tokens must be a whole number/, ['--upstream', url, '--max-tokens', '50k']],
    [2, /--policy must be one of/, ['--upstream', url, '--policy', 'best']],
    [2, /--dryrun/, ['--upstream', url, '--dryrun']],
    [1, /EADDRINUSE/, ['--upstream', url, '--port', new URL(url).port]],
  ];
  for (const [exitCode, message, args] of MISTAKES) {
    const { status, stderr } = spawnSync(process.execPath, [CLI, 'proxy', ...args], { encoding: 'utf8' });
    assert.equal(status, exitCode, stderr);
    assert.match(stderr, message);
    assert.ok(!stderr.includes(KEY));
  }
});
