// What the JavaScript side adds to the engine: signals, hooks, and the options that reach summaries.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor, isContextOverflow } from 'context-compactor';
import { o200k } from 'context-compactor/o200k';
import { each } from './support/promises/each.mjs';
import { refusal, stored } from './support/promises/session.mjs';

const SUMMARY = 'Goal: plant every bed. The tulips go by the south fence.';
const OPTIONS = { format: 'openai-chat', policy: 'structured', maxTokens: 20_000, threshold: 2000, summarize: () => SUMMARY };
const NOW = { now: 0 };

const chat = (turns, flower = 'tulips') => [
  { role: 'user', content: 'Plant every bed.' },
  ...Array.from({ length: turns }, (_, bed) => [
    { role: 'assistant', content: `Bed ${bed} drains well and has the morning sun, so ${flower} go by the south fence, with thyme along the path and room for a bench.` },
    { role: 'user', content: `Agreed. What about bed ${bed + 1}?` },
  ]).flat(),
];

const REASONS = { 'like our own errors': { code: 'cannot_fit', message: 'Gone.' }, 'like a trap': new RangeError('Gone.'), text: 'gone', zero: 0 };

each(REASONS, "an abort rejects with the signal's own reason, before the call or during its summary", async (reason) => {
  const isReason = (thrown) => thrown === reason;
  await assert.rejects(createCompactor(OPTIONS).compact(chat(1), { signal: AbortSignal.abort(reason) }), isReason);
  const controller = new AbortController();
  const summarize = () => new Promise(() => controller.abort(reason));
  await assert.rejects(createCompactor({ ...OPTIONS, summarize }).compact(chat(80), { signal: controller.signal }), isReason);
});

const fail = () => assert.fail('out of order');
const BROKEN_HOOKS = { waitUntil: { waitUntil: fail }, onSummary: { onSummary: fail }, 'async onSummary': { onSummary: async () => fail() } };

each(BROKEN_HOOKS, 'a background hook that throws is a warning, and the summary is still used', async (background) => {
  const compactor = createCompactor({ ...OPTIONS, background });
  const first = await compactor.compact(chat(80), NOW);
  await new Promise(setImmediate);
  const second = await compactor.compact(chat(81), NOW);
  assert.match([...first.report.warnings, ...second.report.warnings].join(), /background_failed.*out of order/);
  assert.match(second.report.record.summary, /south fence/);
});

/** Starts a background summary, and gives the state stored at once and what `onSummary` got before the work settled. */
async function prepare(history, summarize = () => SUMMARY) {
  const handed = [];
  let work;
  const onSummary = (summary) => new Promise(setImmediate).then(() => handed.push(stored(summary)));
  const compactor = createCompactor({ ...OPTIONS, summarize, background: { waitUntil: (promise) => (work = promise), onSummary } });
  await compactor.compact(history, NOW);
  const state = stored(compactor.state);
  await work;
  return { state, handed };
}

test('a prepared summary joins a newer state without undoing any of it, however often it is given', async () => {
  const { state, handed: [prepared] } = await prepare(chat(80));
  const options = { ...OPTIONS, background: true, summarize: fail };
  const meanwhile = createCompactor({ ...options, state });
  meanwhile.remember('The soil is chalky.');
  await meanwhile.compact(chat(81), NOW);
  let newest = meanwhile.state;
  for (const turns of [82, 83]) {
    const compactor = createCompactor({ ...options, state: newest, prepared });
    const { report } = await compactor.compact(chat(turns), NOW);
    assert.deepEqual([report.compacted, report.record.facts, compactor.metrics().requests], [turns === 82, ['The soil is chalky.'], turns - 79]);
    assert.match(report.record.summary, /south fence/);
    newest = compactor.state;
  }
});

test('a prepared summary of another branch is not used', async () => {
  const { handed: [prepared] } = await prepare(chat(80));
  const summarize = () => 'Goal: plant every bed with ferns.';
  const { messages, report } = await createCompactor({ ...OPTIONS, summarize, prepared }).compact(chat(80, 'ferns'), NOW);
  assert.match(report.record.summary, /with ferns/);
  assert.doesNotMatch(JSON.stringify(messages), /tulips/);
});

test('a background summary that fails hands nothing over', async () => {
  assert.deepEqual((await prepare(chat(80), fail)).handed, []);
});

test('`messages` is of the history that was given, even if it is read after that has changed', async () => {
  const history = chat(80);
  let messages;
  await prepare(history, async (request) => {
    await undefined;
    history.length = 0;
    ({ messages } = request);
    return SUMMARY;
  });
  assert.deepEqual(messages.slice(0, 5), chat(2));
});

test('`forget` takes a fact out of the next request', async () => {
  const compactor = createCompactor(OPTIONS);
  for (const fact of ['The soil is chalky.', 'The gate sticks.']) compactor.remember(fact);
  await compactor.compact(chat(2));
  assert.deepEqual([compactor.forget('The soil is chalky.'), compactor.forget('The soil is chalky.')], [true, false]);
  const sent = JSON.stringify((await compactor.compact(chat(3))).messages);
  assert.deepEqual([sent.includes('chalky'), sent.includes('gate sticks')], [false, true]);
  assert.throws(() => compactor.forget(7), refusal('invalid_options', /forget/));
});

test('the report gives the limits in force', async () => {
  const { report } = await createCompactor(OPTIONS).compact(chat(1));
  assert.deepEqual([report.maxTokens, report.threshold], [20_000, 2000]);
});

each(['status', 'statusCode'], "an error's status is read with its message", (field) => {
  assert.equal(isContextOverflow({ [field]: 400, message: 'prompt is too long: 9000 tokens > 8000 maximum' }), true);
  assert.equal(isContextOverflow({ [field]: 429, message: 'prompt is too long: 9000 tokens > 8000 maximum' }), false);
});

each(['/\n', '\t \r\n ', 'tion', '.- '].map((pattern) => JSON.stringify(pattern)), 'a reply that is stuck in a loop does not take the request over the ceiling', async (pattern) => {
  const history = [...chat(2), { role: 'assistant', content: `Next:${JSON.parse(pattern).repeat(26_000)}` }, { role: 'user', content: 'Go on.' }];
  const { messages } = await createCompactor({ format: 'openai-chat', model: 'gpt-4o', maxTokens: 20_000 }).compact(history);
  assert.ok(messages.reduce((sum, { content }) => sum + o200k.count(content), 0) <= 20_000);
});
