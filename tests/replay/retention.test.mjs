// Fails if `auto` comes to keep less of what a coding agent needs, or to pay more for it. It is scored by the
// comparison benchmark, which shares no code with the engine.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { knownModels } from 'context-compactor/replay';
import { runOf } from '../../bench/compare/chat.mjs';
import { Comparison, bestMix } from '../../bench/compare/comparison.mjs';
import { PEERS } from '../../bench/compare/peers.mjs';
import { FORMATS, violations } from '../support/validity.mjs';
import { codingRun } from './coding-run.mjs';
import { syntheticRun } from './runs.mjs';

const model = knownModels().find(({ name }) => name === 'claude-sonnet-4-6');

/** When this was set, the figures were 0.62 and 3.1%, and the lead 3.9 and 1.46 times. */
const BAR = { shareOfBill: 0.72, shareBlind: 0.065, fewer: 2, cheaper: 1.2 };

async function compared(setup) {
  const comparison = new Comparison({ model, ceiling: 20_000, ...setup });
  for (const seed of [1, 2, 3, 4]) await comparison.add(codingRun(seed));
  return comparison.result();
}

test('on synthetic coding runs, auto keeps its lead over a plain summary', async (t) => {
  const { steps, rows: [none, ours], fewer, cheaper } = await compared({ peers: { summary: PEERS['Cloudflare Agents'] } });
  const figures = JSON.stringify({ shareOfBill: ours.share, shareBlind: ours.blind / steps, fewer, cheaper });
  t.diagnostic(figures);
  assert.deepEqual([none.blind, ours.over], [0, 0]);
  assert.ok(ours.share <= BAR.shareOfBill && ours.blind / steps <= BAR.shareBlind, figures);
  assert.ok((ours.blind === 0 || fewer >= BAR.fewer) && cheaper >= BAR.cheaper, figures);
});

test('the bar is one that keeping less would miss', async () => {
  const { steps, rows: [, ours] } = await compared({ peers: {}, options: { retention: 0 } });
  assert.ok(ours.blind / steps > BAR.shareBlind);
});

test('every peer shrinks a history to one that the provider would take', async () => {
  const { messages, steps } = runOf(codingRun(1));
  const history = messages.slice(0, steps[40].sent);
  const count = (some) => JSON.stringify(some).length / 4;
  for (const [name, shrink] of Object.entries(PEERS)) {
    const shrunk = await shrink(history, { keepTokens: 4000, count, summarize: async () => 'A synthetic summary.' });
    assert.ok(count(shrunk) < count(history) / 2, name);
    assert.deepEqual(shrunk.at(-1), history.at(-1), name);
    assert.deepEqual(violations('openai-chat', shrunk, { model: 'gpt-5.4' }), [], name);
  }
});

test('a run is the same to the benchmark in every format', () => {
  const outline = (format) => {
    const { messages, steps } = runOf(syntheticRun(format, { steps: 20 }));
    return [steps, messages.map(({ role, content, tool_calls: calls }) => [role, content, calls?.map((call) => call.function.name)])];
  };
  for (const format of FORMATS) assert.deepEqual(outline(format), outline('openai-chat'), format);
});

test('a mix of two settings lies on the line between them', () => {
  const rows = [{ bill: 1, blind: 10 }, { bill: 2, blind: 9 }, { bill: 3, blind: 2 }];
  assert.deepEqual([bestMix(rows, 'blind', 'bill', 2), bestMix(rows, 'bill', 'blind', 4), bestMix(rows, 'blind', 'bill', 0.5)], [6, 2.5, null]);
});
