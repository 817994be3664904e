import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRecoveredRun } from '../support/agent-run.mjs';
import { exec, startCommand, tempFolder } from '../support/installed.mjs';
import { SUMMARY } from '../support/provider/synthetic-model.mjs';
import { WRANGLER_OFFLINE } from '../support/workerd.mjs';

const runExample = (name, env) => exec('node', ['scripts/example.mjs', name], { env });

for (const name of ['anthropic-loop', 'openai-loop', 'ai-sdk', 'langchain', 'openai-agents']) {
  test(`${name} finishes a long task under its ceiling, and recovers from an overflow`, (t) => assertRecoveredRun(t, (env) => runExample(name, env)));
}

test('an example runs with no API key', async () => {
  assert.match(await runExample('anthropic-loop', { ANTHROPIC_API_KEY: '' }), /synthetic provider[^]*Done\./);
});

const serveExample = (t, ...args) =>
  startCommand(t, 'node', ['scripts/example.mjs', ...args, '--port', '0'], { env: { ...WRANGLER_OFFLINE, ANTHROPIC_API_KEY: '', API_SECRET: '', TMPDIR: tempFolder() } });

async function serveWorker(t, name) {
  const { url, printed } = await serveExample(t, name, '--ip', '127.0.0.1', '--inspector-port', '0', '--persist-to', tempFolder());
  return { url, secret: /API_SECRET is (\S+)/.exec(printed)[1] };
}

test('one command serves the Durable Object, with a secret made for the run', async (t) => {
  const { url, secret } = await serveWorker(t, 'durable-object');
  const reply = await fetch(`${url}/conversations/first`, { method: 'POST', headers: { authorization: `Bearer ${secret}` }, body: 'Hello' });
  assert.match(await reply.text(), /synthetic reply[^]*{"done":true}/);
});

test("one command serves Cloudflare's agent", async (t) => {
  const { url, secret } = await serveWorker(t, 'cloudflare-agents');
  assert.deepEqual(await (await fetch(`${url}/agents/chat-agent/first/get-messages?token=${secret}`, { signal: AbortSignal.timeout(60_000) })).json(), []);
});

test('one command serves the browser chat', async (t) => {
  const { url } = await serveExample(t, 'browser-chat', '--host', '127.0.0.1');
  const reply = await fetch(`${url}/api/summarize`, { method: 'POST', headers: { 'sec-fetch-site': 'same-origin' }, body: '{"prompt":"Hello","maxTokens":100}' });
  assert.equal((await reply.json()).text, SUMMARY);
});
