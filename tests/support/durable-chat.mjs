// Drives the Durable Object example.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { root } from '../../scripts/shell.mjs';
import { providerFor } from './agent-run.mjs';
import { tempFolder } from './installed.mjs';
import { SUMMARY, isCallback } from './provider/synthetic-model.mjs';
import { startWorker } from './workerd.mjs';

export const SECRET = 'synthetic-secret';
const MAX_TOKENS = 3_000;
const headers = { authorization: `Bearer ${SECRET}` };

export function startChatWorker(provider, { vars = { API_SECRET: SECRET }, persist } = {}) {
  return startWorker({ config: join(root, 'examples/durable-object/wrangler.jsonc'), vars: { ...provider.env, MAX_TOKENS: String(MAX_TOKENS), ...vars }, persist });
}

export const post = (worker, id, body, signal) => worker.fetch(`/conversations/${id}`, { method: 'POST', headers, body, signal });

export async function historyOf(worker, id) {
  for (const history = []; ; ) {
    const page = await (await worker.fetch(`/conversations/${id}?from=${history.length}`, { headers })).json();
    if (page.length === 0) return history;
    history.push(...page);
  }
}

/** Sends a message and gives the reply, or fails if the stream does not end with `done`. */
export async function send(worker, id, body) {
  const events = (await (await post(worker, id, body)).text()).trim().split('\n').map((line) => JSON.parse(line));
  if (!events.at(-1).done) throw new Error(events.at(-1).error ?? 'The reply was cut off');
  return events.map(({ text }) => text ?? '').join('');
}

const question = (id, turn) => `<${id}> question ${turn}`;
const answer = (text) => `On ${text}: ${'this synthetic answer is long enough to fill the window after a while, '.repeat(7)}and that is all.`;
const idsIn = (text) => [...new Set(text.match(/(?<=<)chat-\d+(?=>)/g))];

/** Runs every conversation at once, and kills workerd while each is in the middle of a reply. */
export async function assertSurvivesRestart(test, { conversations, turns }) {
  const ids = Array.from({ length: conversations }, (_, index) => `chat-${index}`);
  const allStalled = Promise.withResolvers();
  const stalledAt = new Map();
  const summaries = new Map(ids.map((id) => [id, []]));
  const justSummarized = new Set();
  let summarizedBeforeKill = 0;

  const provider = await providerFor(test, {
    reply(request) {
      const [id] = idsIn(request.text);
      if (isCallback(request)) {
        summaries.get(id).push(request.lastText);
        justSummarized.add(id);
        return { text: `${SUMMARY} It is about <${id}>.` };
      }
      const turn = Number(request.lastText.split(' ').at(-1));
      const summarized = justSummarized.delete(id);
      // Half of them stop on a turn that has just paid for a summary, which is when one is most easily lost.
      const stops = !stalledAt.has(id) && turn >= turns / 2 && (ids.indexOf(id) % 2 === 0 || summarized || turn === turns - 1);
      if (!stops) return { text: answer(request.lastText) };
      summarizedBeforeKill += summarized;
      if (stalledAt.set(id, turn).size === conversations) allStalled.resolve();
      return { text: 'A reply that never ends.', stall: new Promise(() => {}) };
    },
  });

  const persist = tempFolder();
  let worker = await startChatWorker(provider, { persist });
  test.after(() => worker.close());
  async function talk(id, from) {
    for (let turn = from; turn < turns; turn++) assert.equal(await send(worker, id, question(id, turn)), answer(question(id, turn)));
  }

  const firstHalf = ids.map((id) => talk(id, 0));
  await Promise.race([allStalled.promise, Promise.all(firstHalf)]);
  await worker.close();
  assert.ok((await Promise.allSettled(firstHalf)).every(({ status }) => status === 'rejected'));
  worker = await startChatWorker(provider, { persist });
  await Promise.all(ids.map((id) => talk(id, stalledAt.get(id))));

  for (const id of ids) {
    const expected = Array.from({ length: turns }, (_, turn) => question(id, turn)).flatMap((content) => [{ role: 'user', content }, { role: 'assistant', content: answer(content) }]);
    assert.deepEqual(await historyOf(worker, id), expected, 'nothing is lost');
    const prompts = summaries.get(id);
    assert.ok(prompts.length > 0, 'the conversation was summarised');
    assert.equal(new Set(prompts).size, prompts.length, 'no summary is repeated');
    assert.equal(prompts.length, summaries.get(ids[0]).length, 'where the restart falls changes nothing');
  }
  assert.ok(summarizedBeforeKill > 0);
  assert.ok(provider.requests.every(({ text }) => idsIn(text).length === 1), 'nothing is mixed');
  assert.ok(provider.requests.every((request) => isCallback(request) || request.tokens <= MAX_TOKENS));
  test.diagnostic(`${provider.requests.filter(isCallback).length} summaries, ${summarizedBeforeKill} of them on the turn that the restart cut off`);
}
