// Summaries and classifications that are slow, wrong, too large or overtaken.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BAD_SUMMARIES, SUMMARY, deferredSummary, goodSummary, longSummary, recorded } from '../support/conversations/callbacks.mjs';
import { tagsIn } from '../support/conversations/content.mjs';
import { countText } from '../support/promises/count.mjs';
import { each, eachFormat } from '../support/promises/each.mjs';
import { Session, mentions } from '../support/promises/session.mjs';
import { unmarked } from '../support/promises/view.mjs';
import { violations } from '../support/validity.mjs';

const SUMMARISING = ['threshold', 'structured', 'auto'];
const BELOW_CEILING = { policy: 'threshold', threshold: 3000, maxTokens: 40_000 };
const warned = (session, about) => session.warnings.some((warning) => warning.startsWith(about));

each(SUMMARISING, 'a summary that absorbs the last one stays capped', async (policy) => {
  let tokens = 0;
  const summarize = ({ maxTokens }) => longSummary(Math.min((tokens += 80), maxTokens));
  const session = new Session('anthropic', { policy, summarize, maxTokens: 6000 });
  await session.work(150, () => ({ text: session.chat.text() }));
  const after = session.reports.filter((report) => report.compacted).map((report) => report.tokens);
  assert.ok(after.length > 5 && after.length < 75, `${after.length} compactions`);
  assert.ok(Math.max(...after) < 4800, `${Math.max(...after)} tokens after a compaction`);
});

test('a forced compaction that would not shrink the prompt is not made or paid for', async () => {
  const summarize = recorded(goodSummary);
  const session = new Session('anthropic', { policy: 'threshold', summarize });
  for (let turn = 0; turn < 4; turn++) session.step({ calls: [session.chat.call({ result: 'ok' })] });
  const { report } = await session.send({ force: true });
  assert.deepEqual([report.compacted, report.cause, summarize.requests.length], [false, 'nothing_to_gain', 0]);
});

eachFormat("a span larger than the summariser's window is split, not trimmed", async (format) => {
  const summarize = recorded(() => SUMMARY);
  const session = new Session(format, { policy: 'threshold', maxTokens: 8000, summarize, summaryModel: { contextWindow: 4000 } });
  const conclusions = Array.from({ length: 60 }, () => session.chat.text(12));
  for (const text of conclusions) session.step({ text });
  const { messages } = await session.send();
  assert.ok(summarize.requests.length > 1);
  for (const { prompt, maxTokens } of summarize.requests) assert.ok(countText(prompt) + maxTokens <= 4000);
  const seen = new Set(tagsIn(JSON.stringify([messages, summarize.requests.map((request) => request.prompt)])));
  assert.deepEqual(tagsIn(conclusions.join()).filter((tag) => !seen.has(tag)), []);
});

eachFormat("the summariser's messages are a valid request that extends the last one", async (format) => {
  let asked;
  const summarize = (request) => {
    asked = request.messages;
    return SUMMARY;
  };
  const session = new Session(format, { policy: 'threshold', maxTokens: 20_000, summarize }).skip(10);
  const { messages } = await session.send();
  await session.send({ force: true });
  assert.deepEqual(violations(format, asked, session.options), []);
  assert.deepEqual(unmarked(asked.slice(0, messages.length)), unmarked(messages));
});

each(BAD_SUMMARIES, 'under the ceiling, a bad summary means a hold, a warning and fewer tries', async (bad) => {
  const summarize = recorded(bad);
  const session = new Session('anthropic', { ...BELOW_CEILING, summarize, timeoutMs: 5 }).skip(15);
  await session.work(12);
  assert.equal(session.compactions, 0);
  assert.ok(warned(session, 'summary_'));
  assert.ok(summarize.requests.length > 0 && summarize.requests.length <= 6, `${summarize.requests.length} tries in 13 requests`);
});

for (const policy of SUMMARISING) {
  each(BAD_SUMMARIES, `at the ceiling, ${policy} falls back from a bad summary and warns`, async (summarize) => {
    const session = new Session('openai-chat', { policy, summarize, timeoutMs: 5 }).skip(30);
    const { report } = await session.send();
    assert.ok(report.compacted);
    assert.ok(warned(session, 'summary_'));
  });
}

test('a summariser that recovers is used again', async () => {
  const summarize = recorded((request) => (summarize.requests.length === 1 ? BAD_SUMMARIES.throws() : goodSummary(request)));
  const { report } = await new Session('anthropic', { ...BELOW_CEILING, summarize }).skip(15).work(12);
  assert.ok(report.record.text.includes(SUMMARY));
});

each({ ...BAD_SUMMARIES, 'is too long': () => 'Perhaps, perhaps not.' }, 'a bad classification holds below the ceiling only', async (classify) => {
  const session = new Session('anthropic', { ...BELOW_CEILING, maxTokens: 12_000, classify, timeoutMs: 5 }).skip(15);
  assert.equal((await session.send()).report.compacted, false);
  assert.equal((await session.skip(40).send()).report.cause, 'ceiling');
});

test('timeoutMs aborts the callback, and its late reply is not used', async () => {
  const { summarize, asked, release } = deferredSummary();
  const session = new Session('anthropic', { ...BELOW_CEILING, summarize, timeoutMs: 5 }).skip(15);
  await session.send();
  assert.ok((await asked).signal.aborted);
  release();
  await new Promise(setImmediate);
  assert.ok(!mentions(session.compactor.state, SUMMARY));
});

test('a signal that is already aborted rejects before any callback', async () => {
  const summarize = recorded(goodSummary);
  const session = new Session('anthropic', { summarize }).skip(30);
  const reason = new Error('The user left.');
  await assert.rejects(session.send({ signal: AbortSignal.abort(reason) }), (error) => error === reason);
  assert.equal(summarize.requests.length, 0);
});

/** Starts a compaction and returns while its summary is pending. */
async function duringSummary(format, options) {
  const { summarize, asked, release } = deferredSummary();
  const session = new Session(format, { policy: 'threshold', summarize }).skip(30);
  const { history } = session.chat;
  const first = session.compactor.compact(history, { system: session.system, now: session.now, ...options });
  const request = await Promise.race([asked, first.then(() => assert.fail('no summary was asked for'))]);
  return { session, history, first, request, release, summarize };
}

test('a signal aborts a pending summary and leaves the compactor usable', async () => {
  const controller = new AbortController();
  const { session, first, request, release } = await duringSummary('anthropic', { signal: controller.signal });
  controller.abort();
  await assert.rejects(first, { name: 'AbortError' });
  assert.ok(request.signal.aborted);
  release();
  assert.ok((await session.send()).report.record.text.includes(SUMMARY));
});

eachFormat('messages and facts added while a summary is pending are not lost', async (format) => {
  const { session, history, first, release, summarize } = await duringSummary(format);
  history.push(...session.chat.user('One more thing.').messages);
  await session.remember('The ledger is closed.');
  release();
  assert.deepEqual(violations(format, (await first).messages, session.options), []);
  assert.ok(mentions((await session.send()).messages, 'One more thing.'));
  assert.equal(summarize.requests.length, 1);
});

eachFormat('a history cleared while a summary is pending is not revived', async (format) => {
  const { session, history, first, release } = await duringSummary(format);
  history.length = 0;
  session.rewind(0);
  session.chat.user('A new start.');
  const second = session.send();
  release();
  await first;
  for (const { messages } of [await second, await session.work(1)]) assert.ok(!mentions(messages, SUMMARY));
});

eachFormat('a second compact during a summary does not pay for another', async (format) => {
  const { session, first, release, summarize } = await duringSummary(format);
  const second = session.send();
  release();
  const [one, two] = await Promise.all([first, second]);
  assert.deepEqual(unmarked(two.messages), unmarked(one.messages));
  assert.equal(summarize.requests.length, 1);
});

test('an edit in place while a summary is pending voids that summary', async () => {
  const { session, first, request, release } = await duringSummary('anthropic');
  const old = session.edit(1, { inPlace: true });
  assert.ok(request.prompt.includes(old));
  release();
  await first;
  assert.ok(!mentions((await session.send()).messages, old));
});
