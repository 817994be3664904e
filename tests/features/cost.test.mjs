import assert from 'node:assert/strict';
import { test } from 'node:test';
import { goodSummary } from '../support/conversations/callbacks.mjs';
import { each } from '../support/promises/each.mjs';
import { act, idle, priced, read, roomy, source, untilCompacted } from './runs.mjs';

const MINUTE = 60_000;

/** The size at which the same steady run first compacts. */
async function firstCompaction(options, after) {
  const session = priced(options);
  const { compacted, tokensBefore } = await untilCompacted(session, { size: 100, after: after && ((report) => after(session, report)) });
  assert.ok(compacted);
  return tokensBefore;
}

test('auto compacts far below the threshold once that pays, and gives its figures either way', async () => {
  const session = roomy();
  const report = await untilCompacted(session, { size: 100 });
  assert.equal(report.cause, 'pays');
  for (const { reason } of session.reports.slice(-2)) assert.match(reason, /[\d,]+ tokens.*costs about \$[\d.]+.*saves \$[\d.]+/);
  assert.ok(report.reason.includes(report.tokens.toLocaleString('en-US')));
});

const LATER = {
  'a very cheap cache': [{}, { prices: { cacheRead: 0.03 } }],
  'dear cache writes': [{}, { prices: { cacheWrite: 12 } }],
  'a cache, against none': [{ cache: false }, {}],
  'a cache that short prompts reach': [{ cache: { minTokens: 100_000 } }, {}],
  'a dear summary': [0.01, 60].map((price) => ({ summarize: goodSummary, summaryModel: { prices: { input: price, output: 5 * price } } })),
  'more retention': [{ retention: 0 }, { retention: 1 }],
};

each(LATER, 'the first compaction comes later with', async ([sooner, later]) => {
  const sizes = [await firstCompaction(sooner), await firstCompaction(later)];
  assert.ok(sizes[0] < sizes[1], sizes.join(' then '));
});

/** Sends `messages`, as a summariser that uses the agent's own model does. */
const overPrefix = (sizes = []) => (request) => (sizes.push(request.messages.length), goodSummary(request));

test('a summary over the cached prefix is priced and billed as a cache read', async () => {
  const later = async (summarize) => {
    const session = priced({ summarize, prices: { input: 60, cacheRead: 0.3, cacheWrite: 3.75 } });
    await idle(session, 20, 100).send();
    await session.send({ force: true });
    const { reason } = (await idle(session, 20, 100).send()).report;
    return [Number(/costs about \$([\d.]+)/.exec(reason)[1]), session.compactor.metrics().cost.callbacks];
  };
  const [cached, alone] = [await later(overPrefix()), await later(goodSummary)];
  assert.ok(cached[0] < alone[0] && cached[1] < alone[1] / 2, `${cached} against ${alone}`);
});

each({ 'is warm': [1, true], 'has expired': [6, false] }, '`messages` repeats the history only where that is a cache read: the cache', async ([minutes, repeats]) => {
  const sizes = [];
  const session = roomy({ summarize: overPrefix(sizes) });
  await idle(session, 10, 100).send();
  session.now += minutes * MINUTE;
  await session.send({ force: true });
  assert.deepEqual(sizes.map((size) => size > 1), [repeats]);
});

test('a cache that is seen to miss brings it forward', async () => {
  const observing = (share) => firstCompaction({}, (session, { tokens }) => session.observe(tokens, Math.round(share * tokens)));
  assert.ok((await observing(0)) < (await observing(0.9)));
});

const PAUSES = {
  'within five minutes': [{}, 4, 'not_due'],
  'past five minutes': [{}, 6, 'cache_expired'],
  'within an hour that was asked for': [{ cache: { ttl: '1h' } }, 50, 'not_due'],
  'past that hour': [{ cache: { ttl: '1h' } }, 70, 'cache_expired'],
  'under a policy that does not price': [{ policy: 'structured' }, 70, 'not_due'],
};

each(PAUSES, 'a pause makes the rewrite free only if the cache has expired', async ([options, minutes, cause]) => {
  const session = roomy(options);
  assert.equal((await idle(session, 10, 100).send()).report.compacted, false);
  session.now += minutes * MINUTE;
  assert.equal((await idle(session, 1).send()).report.cause, cause);
});

test('a price tier doubles the saving of a compaction that gets back under it', async () => {
  const saving = async (turns) => {
    const { report } = await idle(roomy({ model: 'gpt-5.4', maxTokens: 900_000, threshold: 800_000 }, 'openai-chat'), turns, 2000).send();
    return Number(report.reason.match(/saves \$([\d.]+)/)[1]) / report.tokensBefore;
  };
  const [under, over] = [await saving(8), await saving(11)];
  assert.ok(over > 2 * under, `${under} and ${over} a token`);
});

test('more retention keeps a larger record', async () => {
  const sizes = [];
  for (const retention of [0, 1]) {
    const session = roomy({ retention });
    for (let nth = 0; nth < 12; nth++) act(session, read(`src/part${nth}.ts`, source(`part${nth}x`, 20)));
    sizes.push((await idle(session, 4).send({ force: true })).report.record.text.length);
  }
  assert.ok(sizes[0] < sizes[1], sizes.join());
});
