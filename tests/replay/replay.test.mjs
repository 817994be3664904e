import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CompactorError, createCompactor } from 'context-compactor';
import { CompactorError as ReplayError, knownModels, promptAt, replay } from 'context-compactor/replay';
import { FORMATS, violations } from '../support/validity.mjs';
import { billed, near, syntheticRun } from './runs.mjs';

const POLICIES = ['auto', 'structured', 'threshold', 'sliding-window'];
const sum = (list, key) => list.reduce((total, item) => total + item[key], 0);
const uncompacted = (transcript, options) => replay(transcript, { ...options, policies: [] }).runs[0];

for (const format of FORMATS) {
  test(`${format}: every policy stays under the ceiling, with requests that the provider would take`, () => {
    const transcript = syntheticRun(format, { reasoning: 'Synthetic reasoning.' });
    const before = structuredClone(transcript);
    const { runs, assumptions } = replay(transcript, { maxTokens: 12_000 });
    assert.deepEqual(runs.map((run) => run.policy), ['none', ...POLICIES]);
    assert.match(assumptions.join(), /Summary sizes are assumed/);
    for (const run of runs) {
      assert.deepEqual([run.error, run.turns.length], [null, 43]);
      assert.deepEqual([run.over > 0, run.compactions > 0], [run.policy === 'none', run.policy !== 'none']);
      assert.equal(run.peakTokens, Math.max(...run.turns.map((turn) => turn.tokens)));
      near(run.bill, sum(run.turns, 'cost'));
      near(run.cacheHitRate, sum(run.turns, 'cachedTokens') / sum(run.turns, 'tokens'));
      for (const [index, turn] of run.turns.entries()) {
        const { messages, report } = promptAt(transcript, { maxTokens: 12_000, policy: run.policy }, index);
        assert.deepEqual([report.tokens, report.compacted, report.recalled.length], [turn.tokens, turn.compacted, turn.recalled]);
        assert.equal(report.reason.match(/came to ([\d,]+) tokens/)?.[1] ?? turn.tokens.toLocaleString('en-US'), turn.tokens.toLocaleString('en-US'));
        assert.deepEqual(violations(format, messages, { model: transcript.model }), []);
      }
    }
    assert.deepEqual(transcript, before);
  });

  test(`${format}: a policy that never compacts is billed as none is`, () => {
    for (const model of ['claude-haiku-4-5', 'claude-sonnet-4-6', 'gpt-5.4', 'gpt-6.1-sol', 'gemini-3-flash']) {
      const transcript = syntheticRun(format, { model, reasoning: 'Synthetic reasoning. '.repeat(20) });
      const [none, idle] = replay(transcript, { policies: ['threshold'] }).runs;
      assert.deepEqual(idle.turns.map((turn) => ({ ...turn, cause: null })), none.turns, model);
      assert.ok(none.cacheHitRate > 0.8, model);
    }
  });
}

test('the prompts are those of a real compactor, in whatever order they are asked for', async () => {
  const transcript = { ...syntheticRun('anthropic'), system: 'Be brief.' };
  const options = { model: transcript.model, policy: 'sliding-window', keepTurns: 4 };
  const compactor = createCompactor({ format: 'anthropic', ...options });
  const real = [];
  for (const { upTo } of uncompacted(transcript).turns) real.push(await compactor.compact(transcript.messages.slice(0, upTo), { system: transcript.system, now: 0 }));
  const essence = ({ messages, system, report }) => [messages, system, report.removed, report.record];
  for (const turn of [42, 0, 20, 19, 7]) assert.deepEqual(essence(promptAt(transcript, options, turn)), essence(real[turn]));
  assert.ok(real[42].report.removed.length > 50);
  const upTo = uncompacted(transcript).turns.map((turn) => turn.upTo);
  for (const turn of [20, 19, 0, 1, 42]) assert.equal(promptAt(transcript, { policy: 'none' }, turn).messages.length, upTo[turn]);
});

test('the bill follows the recorded sizes and pauses', () => {
  const { turns, bill } = uncompacted(billed('claude-sonnet-4-6', [0, 1, 7]));
  assert.deepEqual(turns.map(({ tokens, cachedTokens, cacheMiss }) => [tokens, cachedTokens, cacheMiss]), [[10_000, 0, false], [12_000, 10_000, false], [14_000, 0, true]]);
  near(bill, (26_000 * 3.75 + 10_000 * 0.3) / 1e6);
});

test('the longer lifetime applies, at its price, if asked for or recorded', () => {
  const expected = (14_000 * 6 + 22_000 * 0.3) / 1e6;
  near(uncompacted(billed('claude-sonnet-4-6', [0, 1, 7]), { cache: { ttl: '1h' } }).bill, expected);
  near(uncompacted(billed('claude-sonnet-4-6', [0, 1, 7], { cacheWrite: 5, cacheWrite1h: 5 })).bill, expected);
});

test('without markers or without a cache, every token is billed as input', () => {
  for (const options of [{ cache: false }, { model: { name: 'claude-sonnet-4-6', cache: false } }]) {
    near(uncompacted(billed('claude-sonnet-4-6', [0, 1, 2]), options).bill, (36_000 * 3) / 1e6);
  }
});

test('at the break-even price a policy costs what the baseline does, and one that decides by price has none', () => {
  const transcript = syntheticRun('anthropic');
  const at = (cacheRead) => replay(transcript, { model: { name: transcript.model, prices: { cacheRead } }, threshold: 9000, keepTurns: 3 }).runs.slice(1);
  for (const [index, { policy, breakEvenCacheRead: price, decidesByPrice }] of at(0.3).entries()) {
    assert.deepEqual([decidesByPrice, price === null], [policy === 'auto', policy === 'auto']);
    if (!price) continue;
    near(at(price)[index].saving, 0);
    assert.ok(at(price * 0.9)[index].saving < 0 && at(price * 1.1)[index].saving > 0, policy);
  }
  assert.ok(at(0.3).some((run) => run.breakEvenCacheRead > 0));
});

test('summaries are billed at the prices of their model', () => {
  const bill = (input) => replay(syntheticRun('anthropic'), { policies: ['threshold'], threshold: 9000, summaryModel: { prices: { input } } }).runs[1].bill;
  assert.ok(bill(1) > bill(0));
  near(bill(2) - bill(1), bill(1) - bill(0));
});

test('a policy that cannot fit says so, and progress still ends', () => {
  const transcript = { ...syntheticRun('anthropic'), system: 'A long rule. '.repeat(2000) };
  const progress = [];
  const [none, auto] = replay(transcript, { maxTokens: 2000, policies: ['auto'], onProgress: (...step) => progress.push(step) }).runs;
  assert.deepEqual([none.error, auto.turns, auto.breakEvenCacheRead, progress.at(-1)], [null, [], null, [43, 43]]);
  assert.throws(() => promptAt(transcript, { maxTokens: 2000, policy: 'auto' }, 0), { code: 'cannot_fit', message: auto.error });
});

test('an error from onProgress reaches the caller, and the next replay works', () => {
  const [transcript, thrown] = [syntheticRun('gemini'), new Error('stop')];
  const expected = replay(transcript);
  const onProgress = () => {
    throw thrown;
  };
  assert.throws(() => replay(transcript, { onProgress }), (error) => error === thrown);
  assert.deepEqual(replay(transcript), expected);
});

test('bad input gets an error that names the cause, of one class for both entries', () => {
  const transcript = syntheticRun('anthropic', { steps: 2 });
  const cases = [
    [() => replay(null), 'invalid_history', /array of messages/],
    [() => replay([]), 'invalid_history', /no messages/],
    [() => replay({ ...transcript, format: 'claude' }), 'invalid_history', /`format` must be one of/],
    [() => replay({ ...transcript, system: 4 }), 'invalid_history', /`system`/],
    [() => replay({ ...transcript, calls: [{ upTo: 99 }] }), 'invalid_history', /calls\[0\]\.upTo/],
    [() => replay(transcript.messages), 'invalid_options', /maxTokens/],
    [() => replay(transcript, { maxtokens: 1 }), 'invalid_options', /Did you mean `maxTokens`/],
    [() => replay(transcript, { policies: ['best'] }), 'invalid_options', /not "best"/],
    [() => promptAt(transcript, { policy: 'auto' }, 3), 'invalid_options', /3 turns, not 3/],
    [() => replay(' '.repeat(256e6 + 1)), 'too_large', /limit/],
  ];
  for (const [call, code, message] of cases) {
    assert.throws(call, { code, message });
    assert.throws(call, (error) => error instanceof CompactorError && error instanceof ReplayError);
  }
  assert.throws(() => createCompactor({}), (error) => error instanceof ReplayError);
  class Special extends CompactorError {}
  assert.deepEqual([new Error('x'), new CompactorError('too_large', 'x'), new Special('too_large', 'x')].map((error) => [error instanceof CompactorError, error instanceof Special]), [[false, false], [true, false], [true, true]]);
});

test('every known model resolves to the prices that it lists', () => {
  const transcript = syntheticRun('openai-chat', { steps: 1 });
  assert.ok(knownModels().some(({ name }) => name === 'gpt-5.4-mini'));
  for (const { name, prices } of knownModels()) assert.deepEqual(replay(transcript, { model: name, policies: [] }).prices, prices, name);
});
