import assert from 'node:assert/strict';
import { test } from 'node:test';
import { each } from '../support/promises/each.mjs';
import { act, idle, roomy } from './runs.mjs';

/** A synthetic page of about 5,000 tokens. Its element handles hold only until the next page. */
function page(number) {
  const row = (nth) => `- row [ref=p${number}r${nth}]:\n  - link "Berth ${number * 200 + nth}, ${8 + (nth % 9)} metres" [ref=p${number}l${nth}]`;
  return [`Page URL: https://harbour.example/berths/${number}`, ...Array.from({ length: 150 }, (_, nth) => row(nth))].join('\n');
}
const click = (number) => ({ name: 'browser_click', input: { element: 'Next', ref: `p${number - 1}l149` }, result: page(number) });

async function browse(options) {
  const session = roomy(options);
  for (let number = 1; number <= 40; number++) {
    act(session, click(number));
    await session.send();
  }
  return session;
}

each({ 'by default': {}, 'with a threshold': { threshold: 40_000 } }, 'a browser agent pays less than if it never compacted', async (options) => {
  const { total, withoutCompaction } = (await browse(options)).compactor.metrics().cost;
  assert.ok(total < withoutCompaction, `${total} against ${withoutCompaction}`);
});

each(['auto', 'structured', 'threshold'], "the caller's threshold is kept to", async (policy) => {
  const { reports } = await browse({ policy, threshold: 30_000 });
  assert.ok(reports.some((report) => report.compacted));
  assert.deepEqual(reports.map((report) => report.tokens).filter((tokens) => tokens > 30_000), []);
});

test('of the pages that were condensed, only the last may keep its element handles', async () => {
  const session = roomy({ retention: 1 });
  for (let number = 1; number <= 6; number++) act(session, click(number));
  const { text } = (await idle(session, 4).send({ force: true })).report.record;
  assert.match(text, /\[ref=p6/);
  assert.doesNotMatch(text, /\[ref=p[1-5]/);
});
