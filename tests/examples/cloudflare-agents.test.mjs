import assert from 'node:assert/strict';
import { on, once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { readLog, task } from '../../examples/log.ts';
import { root } from '../../scripts/shell.mjs';
import { agentRequests, assertCompactedRun, providerFor } from '../support/agent-run.mjs';
import { tempFolder } from '../support/installed.mjs';
import { FACT, tidyingModel } from '../support/provider/synthetic-model.mjs';
import { startWorker } from '../support/workerd.mjs';

const PATH = '/agents/chat-agent/incident';
const stored = async (worker) => (await worker.fetch(`${PATH}/get-messages?token=secret`)).json();

/** Sends a message as `useAgentChat` does, and waits for the end of the reply. */
async function say(worker, text) {
  const messages = [...(await stored(worker)), { id: crypto.randomUUID(), role: 'user', parts: [{ type: 'text', text }] }];
  const socket = new WebSocket(`${worker.url.replace('http', 'ws')}${PATH}?token=secret`);
  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'cf_agent_use_chat_request', id: crypto.randomUUID(), init: { method: 'POST', body: JSON.stringify({ messages }) } }));
  for await (const [{ data }] of on(socket, 'message', { close: ['close'] })) if (JSON.parse(data).done) break;
  socket.close();
}

test("Cloudflare's Agents SDK keeps the whole chat, sends the compacted one, and resumes after a restart", async (t) => {
  const provider = await providerFor(t, { reply: tidyingModel });
  const options = { config: join(root, 'examples/cloudflare-agents/wrangler.jsonc'), vars: { ...provider.env, API_SECRET: 'secret' }, persist: tempFolder() };
  let worker = await startWorker(options);
  t.after(() => worker.close());

  for (const query of ['', '?token=wrong']) assert.equal((await worker.fetch(`${PATH}/get-messages${query}`)).status, 401);

  await say(worker, task);
  const [, { parts }] = await stored(worker);
  assertCompactedRun(provider, parts.at(-1).text);
  const pages = parts.filter(({ type }) => type === 'tool-read_log');
  assert.deepEqual(pages.map(({ output }) => output), Array.from({ length: 30 }, (_, index) => readLog({ page: index + 1 })));

  await say(worker, 'Tidy up');
  await worker.close();
  worker = await startWorker(options);
  const before = agentRequests(provider).at(-1);
  await say(worker, 'Thanks');
  const after = agentRequests(provider).at(-1);
  assert.equal(after.lastText, 'Thanks');
  assert.ok(after.text.includes(FACT));
  assert.equal(after.cached, before.tokens, 'the request extends the one before the restart');
});
