// Bad input gets a CompactorError that names the field or the message, and harms nothing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CompactorError, createCompactor } from 'context-compactor';
import { Conversation } from './support/conversations.mjs';
import { goodSummary } from './support/conversations/callbacks.mjs';
import { each, eachFormat, formatsExcept } from './support/promises/each.mjs';
import { Session, refusal, stored } from './support/promises/session.mjs';

const GOOD = { format: 'anthropic', model: 'claude-sonnet-4-6', maxTokens: 4000 };
const HELLO = { role: 'user', content: 'Hello.' };

/** Runs `misuse` between two requests, which must come out the same. */
async function assertHarmless(format, misuse) {
  const session = new Session(format).skip(20);
  await session.send();
  const before = stored(session.compactor.state);
  await misuse(session.compactor, session.chat.history);
  assert.deepEqual(session.compactor.state, before);
  assert.equal((await session.send()).report.compacted, false);
}

const BAD_OPTIONS = [
  [{ maxToken: 4000 }, /maxToken\b/],
  [{ summarise: goodSummary }, /summarise/],
  [{ format: undefined }, /format/],
  [{ format: 'openai' }, /format.*openai-chat/s],
  [{ policy: 'sliding' }, /policy.*sliding-window/s],
  ...[0, -1, NaN, '4000'].map((maxTokens) => [{ maxTokens }, /maxTokens/]),
  [{ model: 'an-unknown-model', maxTokens: undefined }, /maxTokens/],
  [{ model: 42 }, /model/],
  [{ model: { contextWindw: 8000 } }, /contextWindw/],
  [{ model: { contextWindow: 8000, prices: { input: -1 } } }, /input/],
  [{ summaryModel: { prices: { inptu: 1 } } }, /inptu/],
  [{ reserveTokens: -1 }, /reserveTokens/],
  [{ keepTurns: 1.5 }, /keepTurns/],
  [{ stride: 0 }, /stride/],
  [{ threshold: 'high' }, /threshold/],
  [{ retention: 2 }, /retention/],
  [{ timeoutMs: -5 }, /timeoutMs/],
  [{ cache: { ttl: 'soon' } }, /ttl/],
  [{ cache: { tll: '1h' } }, /tll/],
  [{ summarize: 'yes' }, /summarize/],
  [{ classify: {} }, /classify/],
  [{ pin: [0] }, /pin/],
  [{ tokenizer: {} }, /tokenizer/],
  [{ background: 'yes' }, /background/],
  [{ background: { onSummary: 'store' } }, /background\.onSummary/],
  [{ tokeniser: {} }, /Did you mean `tokenizer`/],
  [{ toolRules: { search: 'kept' } }, /toolRules\.search.*keep, latest, drop/],
  [{ toolRules: ['search'] }, /toolRules/],
  [{ instructions: () => 'Be brief.' }, /instructions/],
  [{ model: { contextWindow: 8000, prices: [3, 15] } }, /model\.prices/],
];

for (const [change, names] of BAD_OPTIONS) {
  const [[field, value]] = Object.entries(change);
  test(`the option ${field}: ${JSON.stringify(value) ?? typeof value} is refused by name`, () => {
    assert.throws(() => createCompactor({ ...GOOD, ...change }), refusal('invalid_options', names));
  });
}

each({ undefined, null: null, 'a string': 'anthropic' }, 'options that are not an object are refused', (options) => {
  assert.throws(() => createCompactor(options), (error) => error instanceof CompactorError && error.code === 'invalid_options');
});

test('an unknown model works with maxTokens, and is reported', async () => {
  const { report } = await createCompactor({ ...GOOD, model: 'an-unknown-model' }).compact([HELLO]);
  assert.match(report.warnings.join('\n'), /an-unknown-model/);
});

test("a model on the caller's own server asks for that server's window", () => {
  assert.throws(() => createCompactor({ format: 'openai-chat', model: 'ollama/qwen3-32b' }), refusal('invalid_options', /own server.*contextWindow/));
});

test("`maxTokens` overrides an open model's listed window, but not one that the caller gave", async () => {
  const ceiling = async (model) => (await createCompactor({ format: 'openai-chat', model, maxTokens: 900_000 }).compact([HELLO])).report.maxTokens;
  assert.deepEqual([await ceiling('qwen3-32b'), await ceiling({ name: 'qwen3-32b', contextWindow: 8000 })], [900_000, 8000]);
});

for (const [field, value] of Object.entries({ sytem: 'Be brief.', now: 'today', force: 'yes', signal: {}, instructions: 7 })) {
  test(`a bad ${field} in the options of compact is refused by name`, () =>
    assertHarmless('anthropic', (compactor, history) => assert.rejects(compactor.compact(history, { [field]: value }), refusal('invalid_options', new RegExp(field)))));
}

const NOT_LISTS = { undefined, null: null, 'a string': 'Hello.', 'a request': { messages: [HELLO] }, 'a promise': Promise.resolve([HELLO]) };

each(NOT_LISTS, 'a history that is not an array is refused', (history) =>
  assertHarmless('anthropic', async (compactor) => {
    const expected = refusal('invalid_history', /history/);
    await assert.rejects(compactor.compact(history), expected);
    assert.throws(() => compactor.sort(history), expected);
    assert.throws(() => compactor.recall(history, 'Hello'), expected);
  }),
);

const BAD_MESSAGES = {
  null: null,
  undefined,
  'a string': 'Hello.',
  'an array': [HELLO],
  'an empty object': {},
  'a wrong role': { role: 'robot', content: 'Hi.', parts: [{ type: 'text', text: 'Hi.' }] },
  'a number for content': { role: 'user', content: 7, parts: 7 },
};

for (const [label, bad] of Object.entries(BAD_MESSAGES)) {
  eachFormat(`${label} among the messages is refused by its place`, (format) =>
    assertHarmless(format, (compactor, history) => assert.rejects(compactor.compact([...history, bad]), refusal('invalid_history', new RegExp(`\\b${history.length}\\b`)))),
  );
}

eachFormat('a history in another format is refused', async (format) => {
  for (const other of formatsExcept(format)) {
    const chat = new Conversation(other);
    chat.user();
    chat.step({ text: chat.text() });
    await assertHarmless(format, (compactor) => assert.rejects(compactor.compact(chat.history), refusal('invalid_history', /\d/), `${other} was accepted`));
  }
});

eachFormat('an empty history gives an empty request', async (format) => {
  assert.deepEqual((await createCompactor({ ...GOOD, format }).compact([])).messages, []);
});

eachFormat('a frozen history is accepted', async (format) => {
  const session = new Session(format).skip(20);
  const frozen = JSON.parse(JSON.stringify(session.chat.history), (_, value) => Object.freeze(value));
  assert.ok((await session.compactor.compact(frozen)).report.compacted);
});

each({ undefined, 'a number': 7, 'blank text': ' ' }, 'a fact that is not text is refused', (fact) =>
  assertHarmless('anthropic', (compactor) => assert.throws(() => compactor.remember(fact), { name: 'CompactorError' })),
);

const USELESS_USAGE = { undefined, null: null, 'no fields': {}, negative: { input_tokens: -5 }, NaN: { input_tokens: NaN } };

each(USELESS_USAGE, 'usage that says nothing changes nothing', (usage) => assertHarmless('anthropic', (compactor) => compactor.observe(usage)));

each({ NaN, negative: -1, 'a promise': Promise.resolve(1) }, 'a tokenizer that gives no count is refused', (count) =>
  assert.rejects(async () => createCompactor({ ...GOOD, tokenizer: { count: () => count } }).compact([HELLO]), refusal('invalid_options', /tokenizer/)),
);

test('a pin that throws fails the call and leaves the compactor usable', async () => {
  let broken = true;
  const session = new Session('anthropic', { pin: () => broken && assert.fail('out of order'), maxTokens: 8000 }).skip(20);
  await assert.rejects(session.compactor.compact(session.chat.history), refusal('invalid_options', /pin.*out of order/));
  broken = false;
  await session.work(2);
});

test('text that the tokenizer throws on is estimated, with a warning', async () => {
  const count = (text) => (text.includes('<|endoftext|>') ? assert.fail('special token') : text.length);
  const { report } = await createCompactor({ ...GOOD, tokenizer: { count } }).compact([{ role: 'user', content: 'What is <|endoftext|> for?' }]);
  assert.match(report.warnings.join(), /tokenizer_failed/);
  assert.ok(report.tokens > 8);
});

const NOT_STATES = { 'a number': 7, 'an array': [], 'no fields': {}, 'JSON text': '{"version":1', 'a later version': { version: 999 } };

each(NOT_STATES, 'what is not a state is refused', (state) => {
  assert.throws(() => createCompactor({ ...GOOD, state }), refusal('invalid_state', /state|version/));
});

const cyclic = { version: 1 };
cyclic.self = cyclic;

each({ cyclic, 'a bigint': { version: 1n }, 'a function': () => {}, 'a getter that throws': { get version() { throw new Error('no'); } } }, 'stored values with no JSON are refused', (value) => {
  assert.throws(() => createCompactor({ ...GOOD, state: value }), refusal('invalid_state', /state/));
  assert.throws(() => createCompactor({ ...GOOD, prepared: value }), refusal('invalid_state', /prepared/));
});

test('cyclic options and usage are refused', () => {
  assert.throws(() => createCompactor({ ...GOOD, model: cyclic }), refusal('invalid_options', /cyclic/));
  return assertHarmless('anthropic', (compactor) => assert.throws(() => compactor.observe(cyclic), refusal('invalid_options', /cyclic/)));
});

/** Copies of `value`, each with one field damaged. Only the first items of a list are tried. */
function* damaged(value) {
  yield* [null, 'damaged', -1, 2 ** 31, [], {}];
  if (typeof value !== 'object' || value === null) return;
  for (const key of Object.keys(value).slice(0, Array.isArray(value) ? 2 : undefined)) {
    for (const inner of damaged(value[key])) yield Object.assign(structuredClone(value), { [key]: inner });
  }
}

test('a state with any one field damaged is refused, or still gives a request that fits', async () => {
  const session = new Session('anthropic', { summarize: goodSummary }).skip(20);
  await session.send();
  await session.remember('The ledger is closed.');
  session.step({ calls: [session.chat.call({ size: 600 })] });
  await session.work(1);
  await session.observe();
  let refused = 0;
  for (const state of damaged(session.compactor.state)) {
    try {
      const result = await createCompactor({ ...GOOD, state }).compact(session.chat.history, { system: session.system, now: session.now });
      assert.ok(session.checker.count(result) <= GOOD.maxTokens);
    } catch (error) {
      assert.ok(['invalid_state', 'cannot_fit'].includes(error.code), `${error.stack}\nfrom ${JSON.stringify(state)}`);
      refused++;
    }
  }
  assert.ok(refused > 10);
  await session.work(1);
});
