import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SUMMARY } from '../support/conversations/callbacks.mjs';
import { each, eachFormat } from '../support/promises/each.mjs';
import { PATH, act, edit, idle, priced, read, roomy, shell, source } from './runs.mjs';

const PRICES = { input: 2, output: 10, cacheRead: 0.5, cacheWrite: 4 };
const assertNear = (actual, expected, share = 1e-6) => assert.ok(Math.abs(actual - expected) <= expected * share, `${actual} is not ${expected}`);

async function steady(options, turns = 30) {
  const session = roomy({ policy: 'structured', ...options });
  for (let turn = 0; turn < turns; turn++) await idle(session, 1).send();
  return session;
}

test('the turns and compactions are those of the reports', async () => {
  const { compactor, reports } = await steady({ threshold: 5000 });
  const { requests, turns, compactions, compactionCount } = compactor.metrics();
  const numbered = reports.map((report, index) => ({ turn: index + 1, ...report }));
  const inTurn = ({ turn, tokens, compacted, cause }) => ({ turn, tokens, compacted, cause });
  const expected = numbered.filter(({ compacted }) => compacted).map(({ turn, cause, tokensBefore, tokens }) => ({ turn, cause, tokensBefore, tokens }));
  assert.ok(expected.length > 1);
  assert.deepEqual([requests, turns.map(inTurn), compactionCount, compactions], [30, numbered.map(inTurn), expected.length, expected]);
  for (const { turn } of compactions) assert.ok(turns[turn - 1].cachedTokens < turns[turn - 2].cachedTokens);
});

test('a retry of the same request is one turn', async () => {
  const session = await steady({}, 2);
  await session.send();
  assert.equal(session.compactor.metrics().requests, 2);
});

test('hit rate and cost follow the usage that was observed', async () => {
  const session = priced({ prices: PRICES });
  for (const [cacheRead, cacheWrite] of [[0, 2000], [2000, 1900]]) {
    await idle(session, 3).send();
    session.compactor.observe({ input_tokens: 50, cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite, output_tokens: 20 });
  }
  const { cacheHitRate, cost, turns } = session.compactor.metrics();
  assert.deepEqual(turns.map(({ tokens, cachedTokens }) => [tokens, cachedTokens]), [[2050, 0], [3950, 2000]]);
  assertNear(cacheHitRate, 2000 / 6000);
  assertNear(cost.total, (100 * PRICES.input + 2000 * PRICES.cacheRead + 3900 * PRICES.cacheWrite) / 1e6);
  assert.equal(cost.saving, 0);
});

test('the saving is against the same run with no compaction, less the summaries', async () => {
  const summarize = () => ({ text: SUMMARY, usage: { input_tokens: 1000, output_tokens: 100 } });
  const { cost, compactionCount } = (await steady({ threshold: 8000, summarize, summaryModel: { prices: PRICES } }, 50)).compactor.metrics();
  const uncompacted = (await steady({}, 50)).compactor.metrics();
  assert.equal(uncompacted.compactionCount, 0);
  assertNear(cost.withoutCompaction, uncompacted.cost.total, 0.02);
  assertNear(cost.callbacks, (compactionCount * (1000 * PRICES.input + 100 * PRICES.output)) / 1e6);
  assertNear(cost.saving, cost.withoutCompaction - cost.input - cost.callbacks);
});

test('without prices there is no cost', async () => {
  assert.equal((await steady({ model: 'an-unknown-model' }, 2)).compactor.metrics().cost, null);
});

const FILE = source('ledger');

/** Makes the first call in turn 1, compacts in turns 2 and 3 if asked to, and makes the others. */
async function repeated([first, ...others], { format, force = true } = {}) {
  const session = roomy({ policy: 'structured' }, format);
  act(session, first);
  await session.send();
  for (let round = 0; round < 2; round++) await idle(session, 4).send({ force });
  act(session, ...others);
  await session.send();
  return { session, ...session.compactor.metrics().repeatedWork };
}

eachFormat('fetching removed text again is blamed on the compaction that removed it', async (format) => {
  const { session, count, unrelated, calls } = await repeated([read(PATH, FILE), read(PATH, FILE)], { format });
  assert.deepEqual([count, unrelated, calls[0].tool, calls[0].compactionTurn], [1, 0, 'read_file', 2]);
  assert.ok(session.compactor.recall(session.chat.history, calls[0].ref).includes('ledgerTotal7'));
});

const PASSED = 'All 48 tests passed in the ledger, rates and invoice suites.';
const ANYWAY = {
  'nothing was removed': [[read(PATH, FILE), read(PATH, FILE)], { force: false }],
  'the output is new': [[read(PATH, FILE), read(PATH, source('rates'))]],
  'it checks a change': [[shell('npm test', PASSED), edit(PATH, 'a', 'b'), shell('npm test', PASSED)]],
  'it is a status check': [[shell('git status -s', ''), shell('git status -s', '')]],
};

each(ANYWAY, 'a repeat is counted apart if', async (given) => {
  const { count, unrelated, calls } = await repeated(...given);
  assert.deepEqual([count, unrelated, calls], [0, 1, []]);
});

test('recalling removed text is repeated work too', async () => {
  const { session } = await repeated([read(PATH, FILE)]);
  const input = { query: 'ledgerStep3' };
  act(session, { name: 'recall_context', input, result: session.compactor.runTool('recall_context', input, session.chat.history) });
  await session.send();
  assert.deepEqual(session.compactor.metrics().repeatedWork.calls.map(({ tool, compactionTurn }) => [tool, compactionTurn]), [['recall_context', 2]]);
});
