// Random conversations against the ten promises.
// CASES=100000 makes a long run, SEED=17 runs that one case, and both together run CASES from SEED on.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runCase } from './support/conversations/cases.mjs';
import { each } from './support/promises/each.mjs';

const first = Number(process.env.SEED ?? 0);
const cases = Number(process.env.CASES ?? (process.env.SEED ? 1 : 2500));

/** Cases that only a long run reaches. */
const RARE_SEEDS = {
  'a printed line that reads like an exit code': 113_859,
  'an output that is shorter than its exit code': 133_099,
  'an edit inside a fed-back result, then a return to the originals': 117_643,
  'a return to a fed-back result whose record would read the same': 110_987,
  'the same, with facts in the record': 115_010,
  'a pin keeps an approved call, and the store its approval too': 115_975,
  'a rule keeps an approval, and the store its call too': 121_405,
  "a move to another branch's result that looks like a trim": 153_156,
  'a read that joins two known parts of a file': 160_679,
  'a trimmed history that opens with a large result': 211_401,
  'an edit to a stray result that a fact followed': 213_310,
  'the same, with the note last in the result': 231_633,
  "another branch's thinking, after a record that reads the same": 239_240,
};

each(RARE_SEEDS, 'a rare case keeps the promises', runCase);

test(`${cases} random conversations keep the promises`, async (t) => {
  const failures = [];
  let [requests, compactions] = [0, 0];
  for (let seed = first; seed < first + cases; seed++) {
    try {
      const session = await runCase(seed);
      requests += session.reports.length;
      compactions += session.compactions;
    } catch (error) {
      if (cases === 1) throw new Error(error.message, { cause: error.cause });
      failures.push(error.message.split('\n')[0]);
    }
  }
  t.diagnostic(`${requests} requests, ${compactions} compactions`);
  assert.ok(failures.length === 0, `${failures.length} cases failed:\n${failures.slice(0, 30).join('\n')}`);
  if (cases >= 100) assert.ok(compactions > cases / 2, 'the cases are too small to test compaction');
});
