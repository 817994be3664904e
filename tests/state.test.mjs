// State is small, survives any store and belongs to one conversation.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { SUMMARY, goodSummary, longSummary, recorded } from './support/conversations/callbacks.mjs';
import { tagsIn } from './support/conversations/content.mjs';
import { each, eachFormat } from './support/promises/each.mjs';
import { POLICIES, Session, mentions, stored } from './support/promises/session.mjs';
import { stringsIn, unmarked } from './support/promises/view.mjs';
import { violations } from './support/validity.mjs';

const FACT = 'The ledger closes on the 25th.';
const timesIn = (value, text) => stringsIn(value).join('\0').split(text).length - 1;

/** A session just after its first compaction, with room for more turns. */
async function compacted(format, options) {
  const summarize = recorded(goodSummary);
  const session = new Session(format, { policy: 'threshold', maxTokens: 10_000, summarize, ...options }).skip(50);
  const { report } = await session.send();
  assert.ok(report.record.text.includes(SUMMARY));
  summarize.requests.length = 0;
  const compact = (history) => session.compactor.compact(history, { system: session.system, now: (session.now += 5000) });
  return { session, record: report.record, summarize, compact };
}

each(POLICIES, 'state is under 64 KiB after 10,000 turns', async (policy) => {
  const longest = ({ maxTokens }) => longSummary(maxTokens);
  const { chat, compactor } = new Session('openai-chat', { policy, maxTokens: 30_000, summarize: longest });
  for (let turn = 1; turn <= 10_000; turn++) {
    chat.step({ text: 'Reading on.', calls: [chat.call({ size: turn % 1000 === 0 ? 4000 : 2 })] });
    if (turn % 7 === 0) chat.user(`Never touch ${chat.tag()}.`);
    // The first requests fill the lists that grow with each request, and the later ones those that grow with the history.
    if (turn > 450 && turn % 250 !== 0) continue;
    const { report } = await compactor.compact(chat.history, { now: turn * 5000 });
    assert.doesNotMatch(report.warnings.join(), /summary_failed/);
    compactor.observe(chat.writer.usage(report.tokens, 0));
    const bytes = Buffer.byteLength(JSON.stringify(compactor.state));
    assert.ok(bytes < 65_536, `${bytes} bytes at turn ${turn}`);
  }
  assert.ok(compactor.metrics().compactionCount > 20);
});

for (const policy of POLICIES) {
  eachFormat(`${policy}, rebuilt on every call, gives the same output and buys no second summary`, async (format) => {
    const [kept, rebuilt] = [recorded(goodSummary), recorded(goodSummary)];
    const session = new Session(format, { policy, summarize: kept, twin: { summarize: rebuilt } });
    for (let turn = 0; turn < 30; turn++) {
      await session.skip(1).send();
      await session.observe();
      if (turn % 10 === 3) await session.remember(`${FACT} ${turn}`);
    }
    assert.ok(session.compactions > 1);
    assert.deepEqual(...[rebuilt, kept].map(({ requests }) => requests.map((request) => request.prompt)));
  });
}

test('state is plain, versioned JSON that later calls do not change', async () => {
  const { session } = await compacted('anthropic');
  const { state } = session.compactor;
  const copy = stored(state);
  await session.work(30);
  assert.deepEqual(state, copy);
  assert.ok(Number.isInteger(state.version));
});

test('metrics survive a restore', async () => {
  const { session } = await compacted('anthropic');
  await session.skip(1).work(3);
  const before = session.compactor.metrics();
  session.restore();
  assert.equal(before.requests, 5);
  assert.deepEqual(session.compactor.metrics(), before);
});

eachFormat('a new fact follows what was sent, and joins the record at the next compaction', async (format) => {
  const { session, record } = await compacted(format);
  await session.remember(FACT);
  const placed = await session.skip(1).send();
  assert.deepEqual([placed.report.compacted, placed.report.record.text], [false, record.text]);
  await session.work(5);
  const { messages, report } = await session.send({ force: true });
  assert.ok(report.record.text.includes(FACT));
  assert.deepEqual(report.record.facts, [FACT]);
  assert.equal(timesIn(messages, FACT), 1);
});

eachFormat('a fact lapses when the history is rewound past it, and not before', async (format) => {
  const session = new Session(format);
  await session.work(3);
  const point = session.chat.events.length;
  await session.remember(FACT);
  await session.work(20);
  session.rewind(point);
  assert.ok(mentions((await session.send()).messages, FACT));
  session.rewind(point - 1);
  assert.ok(!mentions((await session.work(20)).messages, FACT));
});

eachFormat('a fact recorded before the first request is kept', async (format) => {
  const session = new Session(format);
  await session.remember(FACT);
  session.restore();
  assert.ok(mentions((await session.work(25)).messages, FACT));
});

test('a fact outlasts the approval of a UI call, which changes its part', async () => {
  const session = new Session('ai-sdk-ui').skip(2);
  const part = session.step({ calls: [session.chat.call({ approval: 'granted', result: undefined })] }).messages[0].parts.at(-1);
  await session.send();
  await session.remember(FACT);
  session.assertUntouched();
  Object.assign(part, { state: 'output-available', output: 'Done.' });
  assert.ok(mentions((await session.work(1)).messages, FACT));
});

const HEAD_CHANGES = {
  'system prompt': (session) => (session.system += ' Be brief.'),
  tools: (session) => (session.tools = session.chat.writer.tools(['deploy'], 'Deploys.')),
};

each(HEAD_CHANGES, 'a changed head keeps the decisions, strips bound thinking and warns', async (change) => {
  const { session, record, summarize } = await compacted('anthropic', { model: 'claude-opus-5-5', maxTokens: 16_000 });
  const { signature } = session.step({ reasoning: 'The parser comes first.' });
  assert.ok(mentions((await session.send()).messages, signature));
  change(session);
  const { messages, report } = await session.send();
  assert.equal(report.record.text, record.text);
  assert.ok(!mentions(messages, signature));
  assert.match(report.warnings.join('\n'), /cache/);
  assert.equal(summarize.requests.length, 0);
});

test('a changed system message keeps the decisions too', async () => {
  const { session, record, summarize } = await compacted('openai-chat');
  session.chat.events[0] = { kind: 'system', messages: session.chat.writer.system('It is now Tuesday.') };
  const { report } = await session.send();
  assert.equal(report.record.text, record.text);
  assert.match(report.warnings.join('\n'), /cache/);
  assert.equal(summarize.requests.length, 0);
});

const eachMessage = (change) => (history) => history.map((message, index) => ({ ...message, ...change(message, index) }));
const MARKER = { cache_control: { type: 'ephemeral' } };
const STORE_CHANGES = {
  'key order, anthropic': ['anthropic', stored],
  'key order, gemini': ['gemini', stored],
  'key order, ai-sdk-ui': ['ai-sdk-ui', stored],
  undefined: ['openai-chat', eachMessage(() => ({ name: undefined }))],
  'cache markers': ['anthropic', eachMessage(({ content }, index) => index === 4 && { content: [{ ...content[0], ...MARKER }] })],
  'a marker on string content': ['anthropic', eachMessage(({ content }, index) => index === 0 && { content: [{ type: 'text', text: content, ...MARKER }] })],
  'AI SDK cache markers': ['ai-sdk', eachMessage((_, index) => index === 4 && { providerOptions: { anthropic: { cacheControl: MARKER.cache_control } } })],
  'UI metadata': ['ai-sdk-ui', eachMessage(() => ({ metadata: { readAt: 1 } }))],
};

each(STORE_CHANGES, 'fingerprints ignore what a store changes', async ([format, change]) => {
  const { session, record, summarize, compact } = await compacted(format);
  const { report } = await compact(change(session.chat.history));
  assert.deepEqual([report.compacted, report.record.text, report.warnings, summarize.requests.length], [false, record.text, [], 0]);
});

eachFormat('a history that has lost its oldest messages keeps its record, with a warning', async (format) => {
  const { session, summarize, compact } = await compacted(format);
  const { chat } = session;
  chat.user();
  await session.work(2);
  chat.events = chat.events.slice(-3);
  session.skip(1);
  const { messages, report } = await compact(chat.history);
  assert.ok(mentions(messages, SUMMARY));
  assert.ok(report.warnings.length > 0);
  assert.deepEqual(violations(format, messages, session.options), []);
  assert.equal(summarize.requests.length, 0);
});

eachFormat('the last result plus new messages is accepted, and nothing of ours is doubled', async (format) => {
  const { session, compact } = await compacted(format);
  const { chat, options } = session;
  const [task] = tagsIn(JSON.stringify(chat.events));
  await session.remember(FACT);
  let { messages } = await session.send();
  for (let turn = 0; turn < 60; turn++) {
    const last = messages;
    const result = await compact([...last, ...chat.step({ text: chat.text() }).messages]);
    ({ messages } = result);
    assert.deepEqual(violations(format, messages, options), []);
    assert.ok(session.checker.count(result) <= options.maxTokens);
    assert.deepEqual([SUMMARY, FACT].map((text) => timesIn(messages, text)), [1, 1], `turn ${turn}`);
    assert.ok(mentions(messages, task));
    if (!result.report.compacted) assert.deepEqual(unmarked(messages.slice(0, last.length)), unmarked(last));
  }
  assert.ok(session.compactor.metrics().compactionCount > 1);
});

for (const sameOpening of [false, true]) {
  eachFormat(`the state of another conversation${sameOpening ? ' with the same task' : ''} leaks nothing`, async (format) => {
    const task = sameOpening ? 'Fix the parser.' : undefined;
    const { session: theirs } = await compacted(format, { seed: 1, task });
    await theirs.remember(FACT);
    await theirs.send();
    const summarize = recorded(() => 'Our own summary of our own work.');
    const ours = new Session(format, { ...theirs.options, summarize, seed: 2, task, state: stored(theirs.compactor.state) });
    const results = [await ours.send(), await ours.skip(50).work(2)];
    const written = [results, summarize.requests.map((request) => request.prompt)];
    for (const secret of [FACT, SUMMARY, 'file200']) assert.ok(!mentions(written, secret), secret);
  });
}

test('two compactors used in turn share nothing', async () => {
  const sessions = [1, 2].map((seed) => new Session('anthropic', { seed, summarize: goodSummary }));
  await sessions[0].remember(FACT);
  for (let turn = 0; turn < 25; turn++) await Promise.all(sessions.map((session) => session.skip(1).send()));
  assert.deepEqual(sessions.map((session) => mentions(session.last.messages, FACT)), [true, false]);
});

each({ null: null, undefined }, 'no state starts fresh', (state) => {
  const options = { format: 'anthropic', maxTokens: 4000 };
  assert.deepEqual(createCompactor({ ...options, state }).state, createCompactor(options).state);
});
