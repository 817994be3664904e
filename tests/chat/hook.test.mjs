import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';

const SUMMARY = 'Goal: plan the beds of the garden.';
const history = Array.from({ length: 81 }, (_, nth) => ({ role: nth % 2 ? 'assistant' : 'user', content: `Bed ${nth} of the garden gets tulips, and ${nth * 7} stones along its edge. `.repeat(3) }));

function watched(options) {
  const events = [];
  const summarize = () => (events.push('summarize'), SUMMARY);
  const compactor = createCompactor({ format: 'openai-chat', maxTokens: 3000, summarize, onCompaction: (event) => events.push(event), ...options });
  return { events, compactor };
}

test('the start comes before the summary, and the end has the figures of the report', async () => {
  const { events, compactor } = watched();
  const { tokens, tokensBefore } = (await compactor.compact(history)).report;
  assert.deepEqual([...new Set(events)], [{ phase: 'start', cause: 'ceiling' }, 'summarize', { phase: 'end', cause: 'ceiling', compacted: true, tokensBefore, tokens }]);
  events.length = 0;
  await compactor.compact(history);
  assert.deepEqual(events, [], 'a call that does not compact says nothing');
});

test('a compaction with no summary is announced too', async () => {
  const { events, compactor } = watched({ summarize: undefined, maxTokens: 50_000 });
  await compactor.compact(history, { force: true });
  assert.deepEqual(events.map(({ phase, cause }) => [phase, cause]), [['start', 'forced'], ['end', 'forced']]);
});

test('a failed summary ends what it started', async () => {
  const { events, compactor } = watched({ maxTokens: 50_000, summarize: () => Promise.reject(new Error('down')) });
  const { tokens } = (await compactor.compact(history, { force: true })).report;
  assert.deepEqual(events, [{ phase: 'start', cause: 'forced' }, { phase: 'end', cause: 'backing_off', compacted: false, tokensBefore: tokens, tokens }]);
});

test('so does an abort', async () => {
  const controller = new AbortController();
  const { events, compactor } = watched({ summarize: () => new Promise(() => controller.abort(new Error('stopped'))) });
  await assert.rejects(compactor.compact(history, { signal: controller.signal }), /stopped/);
  assert.deepEqual(events.map(({ phase, compacted }) => [phase, compacted]), [['start', undefined], ['end', false]]);
  assert.ok(events[1].tokens > 3000 && events[1].tokens === events[1].tokensBefore);
});

test('a hook that throws or rejects gives a warning', async () => {
  for (const onCompaction of [() => assert.fail('no spinner'), async () => assert.fail('no spinner')]) {
    const { report } = await watched({ onCompaction }).compactor.compact(history);
    assert.ok(report.compacted);
    assert.match(report.warnings.join(), /hook_failed: .*no spinner/);
  }
});

test('anything but a function is refused', () => {
  assert.throws(() => watched({ onCompaction: true }), { code: 'invalid_options', message: /onCompaction/ });
  assert.throws(() => watched({ onCompacton: 1 }), { code: 'invalid_options', message: /Did you mean `onCompaction`/ });
});
