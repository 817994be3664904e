// A state that a release stored must open, whole, in every later one. Never change a fixture: add one for each version.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';

const folder = join(import.meta.dirname, 'fixtures');
const fixtures = readdirSync(folder).map((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')));

for (const { options, system, now, history, state, record, metrics } of fixtures) {
  test(`a stored state of version ${state.version} gives the same record and buys no summary`, async () => {
    let summaries = 0;
    const compactor = createCompactor({ ...options, state, summarize: () => `Summary ${++summaries}.` });
    assert.deepEqual(compactor.metrics(), metrics);
    const { report } = await compactor.compact(history, { system, now: now + 1000 });
    assert.deepEqual(report.record, record);
    assert.deepEqual({ summaries, compacted: report.compacted, warnings: report.warnings }, { summaries: 0, compacted: false, warnings: [] });
  });
}

test('the version that is written today has a fixture', () => {
  const { version } = createCompactor(fixtures[0].options).state;
  assert.ok(fixtures.some(({ state }) => state.version === version));
});
