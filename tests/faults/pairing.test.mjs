// Calls, approvals and results stay or go together, and broken pairs are mended.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { each, eachFormat, formatsExcept } from '../support/promises/each.mjs';
import { POLICIES, Session, mentions } from '../support/promises/session.mjs';
import { unmarked } from '../support/promises/view.mjs';

const WITH_APPROVALS = ['openai-responses', 'ai-sdk', 'ai-sdk-ui'];

eachFormat('two compactions in a row leave no orphan among parallel calls', async (format) => {
  const session = new Session(format, { policy: 'threshold', maxTokens: 20_000 });
  const { chat } = session;
  const parallel = () => ({ calls: [chat.call(), chat.call(), chat.call()] });
  await session.work(8, parallel);
  assert.ok((await session.send({ force: true })).report.compacted);
  session.step(parallel());
  assert.ok((await session.send({ force: true })).report.compacted);
  await session.send({ force: true });
});

each(WITH_APPROVALS, 'an approval goes with its call and result', async (format) => {
  const session = new Session(format);
  const calls = Array.from({ length: 25 }, () => session.chat.call({ approval: 'granted' }));
  const { messages } = await session.work(calls.length, (turn) => ({ calls: [calls[turn]] }));
  const prefix = format === 'openai-responses' ? 'mcpr_' : 'ap_';
  assert.ok(!mentions(messages, prefix + calls[0].id));
  assert.ok(mentions(messages, prefix + calls.at(-1).id));
});

for (const approval of ['requested', 'granted']) {
  each(WITH_APPROVALS, `a call whose approval is ${approval} stays last through a compaction`, async (format) => {
    const session = new Session(format).skip(20);
    await session.send();
    await session.remember('The ledger is closed.');
    const waiting = session.skip(10).step({ calls: [session.chat.call({ approval, result: undefined })] }).messages.at(-1);
    const { messages, report } = await session.send({ allowPending: true });
    const end = (message) => unmarked(message.parts?.at(-1) ?? message);
    assert.ok(report.compacted);
    assert.deepEqual(end(messages.at(-1)), end(waiting));
  });
}

eachFormat('an aborted call is mended and reported', async (format) => {
  const session = new Session(format);
  const { chat } = session;
  const finished = chat.call();
  session.step({ calls: [finished, chat.call({ result: undefined })] });
  chat.user('Stop, do the invoice instead.');
  const { messages, report } = await session.send();
  assert.ok(mentions(messages, finished.result) && mentions(messages, 'do the invoice instead'));
  assert.ok(report.warnings.length > 0 || report.removed.some((entry) => entry.how === 'mended'));
  await session.work(3);
});

each(formatsExcept('ai-sdk-ui'), 'a result with no call is quoted in a note and reported', async (format) => {
  const session = new Session(format);
  const { chat } = session;
  chat.answer();
  chat.orphan('The stray result.');
  const index = chat.history.length - 1;
  chat.user();
  const { messages, report } = await session.send();
  assert.ok(mentions(messages, 'The stray result.'));
  assert.ok(report.removed.some((entry) => entry.index === index && entry.how === 'mended'));
  await session.work(3);
});

eachFormat('a call still pending at the end is left alone', async (format) => {
  const session = new Session(format, { cache: false }).skip(2);
  session.step({ calls: [session.chat.call({ result: undefined })] });
  const { messages, report } = await session.send({ allowPending: true });
  assert.deepEqual(messages, session.chat.history);
  assert.deepEqual(report.removed, []);
});

for (const policy of POLICIES) {
  eachFormat(`${policy} cuts between the 120 steps that follow one user message`, async (format) => {
    const session = new Session(format, { policy }).skip(119);
    const newest = session.chat.call();
    session.step({ calls: [newest] });
    const { messages, report } = await session.send();
    assert.ok(report.compacted);
    assert.ok(mentions(messages, newest.result));
  });
}

test('a server call stays with a result that comes in a later message', async () => {
  const session = new Session('anthropic', { keepTurns: 1, policy: 'threshold' }).skip(6);
  const call = session.step({ server: 'c2VhbGVk' }).messages[0];
  const [result] = call.content.splice(1, 1);
  session.step().messages[0].content.unshift(result);
  const { messages, report } = await session.send({ force: true });
  assert.ok(report.compacted);
  assert.equal(mentions(messages, 'server_tool_use'), mentions(messages, 'web_search_tool_result'));
});

test('a running call stays with its later results', async () => {
  const session = new Session('anthropic', { keepTurns: 1, policy: 'threshold' }).skip(6);
  const [first] = session.step().messages[1].content;
  first.status = 'running';
  session.step().messages[1].content.push({ ...first, status: 'completed', content: 'The build has finished.' });
  const { messages } = await session.send({ force: true });
  assert.ok(mentions(messages, 'The build has finished.'));
});
