import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { providerFor } from '../support/agent-run.mjs';
import { SECRET, assertSurvivesRestart, historyOf, post, send, startChatWorker } from '../support/durable-chat.mjs';
import { isCallback } from '../support/provider/synthetic-model.mjs';

test('one Durable Object for each conversation', async (t) => {
  const gate = Promise.withResolvers();
  const provider = await providerFor(t, {
    reply: ({ lastText }) => (lastText === 'fail' ? { status: 400 } : { text: `Reply to ${lastText}`, stall: lastText === 'slow' && gate.promise }),
  });
  const worker = await startChatWorker(provider);
  t.after(() => worker.close());
  const contents = async (id) => (await historyOf(worker, id)).map(({ content }) => content);

  await t.test('refuses callers without the secret', async () => {
    for (const authorization of ['', 'Bearer wrong', SECRET]) {
      for (const init of [{ method: 'GET' }, { method: 'POST', body: 'hello' }]) {
        assert.equal((await worker.fetch('/conversations/a', { ...init, headers: { authorization } })).status, 401);
      }
    }
    assert.equal(provider.requests.length, 0);
  });

  await t.test('refuses a bad name and an empty message', async () => {
    assert.equal((await post(worker, 'a/b', 'hello')).status, 404);
    assert.equal((await post(worker, 'a', ' ')).status, 400);
  });

  await t.test('streams text before the model has finished, and stores the reply of a caller who leaves', async () => {
    const reader = (await post(worker, 'streamed', 'slow')).body.pipeThrough(new TextDecoderStream()).getReader();
    assert.match((await reader.read()).value, /^{"text":"Reply/);
    await reader.cancel();
    gate.resolve();
    await send(worker, 'streamed', 'next');
    assert.deepEqual(await contents('streamed'), ['slow', 'Reply to slow', 'next', 'Reply to next']);
  });

  await t.test('takes sends one at a time', async () => {
    const before = provider.requests.length;
    await Promise.all(['a', 'b', 'c', 'd', 'e'].map((text) => send(worker, 'queued', text)));
    assert.deepEqual(provider.requests.slice(before).map(({ body }) => body.messages.length), [1, 3, 5, 7, 9]);
  });

  await t.test('stores nothing of a send that fails', async () => {
    await assert.rejects(send(worker, 'failing', 'fail'), /told to fail/);
    await send(worker, 'failing', 'again');
    assert.deepEqual(await contents('failing'), ['again', 'Reply to again']);
  });
});

test('with no secret set, every caller is refused', async (t) => {
  const worker = await startChatWorker(await providerFor(t), { vars: {} });
  t.after(() => worker.close());
  for (const authorization of ['', 'Bearer undefined']) assert.equal((await worker.fetch('/conversations/a', { headers: { authorization } })).status, 401);
});

test('a background summary that arrives after a later turn is used, and not bought again', async (t) => {
  const gate = Promise.withResolvers();
  let asked = 0;
  const provider = await providerFor(t, {
    reply(request) {
      if (!isCallback(request)) return { text: `On ${request.lastText}: ${'this synthetic answer fills the window, '.repeat(6)}and ends.` };
      asked++;
      return gate.promise;
    },
  });
  const worker = await startChatWorker(provider, { vars: { API_SECRET: SECRET, BACKGROUND_SUMMARIES: 'true' } });
  t.after(() => worker.close());
  let turn = 0;
  const talk = () => (assert.ok(turn < 100), send(worker, 'late', `question ${turn++}`));

  while (!asked) await talk();
  await talk();
  gate.resolve({ text: 'Goal: answer each question. It came late.' });
  await pause(200);
  while (!provider.requests.findLast((request) => !isCallback(request)).text.includes('It came late.')) await talk();
  const summaries = provider.requests.filter(isCallback);
  assert.deepEqual(summaries.map(({ text }) => text.includes('It came late.')), summaries.map((_, nth) => nth > 0), 'any later summary goes on from it');
  assert.equal((await historyOf(worker, 'late')).length, 2 * turn);
});

test('conversations survive a restart', (t) => assertSurvivesRestart(t, { conversations: 4, turns: 40 }));
