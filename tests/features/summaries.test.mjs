import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SUMMARY, deferredSummary, goodSummary, recorded } from '../support/conversations/callbacks.mjs';
import { each } from '../support/promises/each.mjs';
import { idle, read, roomy, source } from './runs.mjs';

const CONCLUSION = 'Order ZX81QT fails in parse_invoice, so I chose to keep ledger_v2.sql.';

function concluded(options) {
  const session = roomy(options);
  session.chat.step({ text: CONCLUSION, calls: [session.chat.call(read('src/rates.ts', source('rates', 60)))] });
  return idle(session, 6);
}

each(['structured', 'auto'], "the summariser is sent the agent's conclusions, not the bulk", async (policy) => {
  const summarize = recorded(goodSummary);
  await concluded({ policy, summarize }).send({ force: true });
  const [{ prompt }] = summarize.requests;
  assert.ok(prompt.includes(CONCLUSION) && prompt.includes('src/rates.ts') && !prompt.includes('ratesTotal30'));
  for (const asked of [/goal/i, /constraints/i, /decisions/i, /files/i, /errors/i, /left to do/i, /exactly/, /quoted data/]) assert.match(prompt, asked);
});

each(['threshold', 'structured', 'auto'], 'a summary is used as it was written, and is shown to the next summariser', async (policy) => {
  const summarize = recorded(() => 'The fault is in parse_invoice.');
  const session = concluded({ policy, summarize });
  for (const round of [1, 2]) {
    const { summary } = (await idle(session, 6).send({ force: true })).report.record;
    assert.equal(summarize.requests.length, round);
    assert.equal(summary, 'The fault is in parse_invoice.');
  }
  assert.ok(summarize.requests[1].prompt.includes('The fault is in parse_invoice.'));
});

test('under auto, no conclusion leaves the prompt unless the summariser has seen it', async () => {
  const summarize = recorded(goodSummary);
  const session = roomy({ summarize });
  const said = [];
  while (session.compactions < 3) {
    said.push(session.chat.text(1));
    session.chat.step({ text: said.at(-1), calls: [session.chat.call({ size: 150, style: 'log' })] });
    const { report, messages } = await session.send();
    const known = [report.record.text, ...summarize.requests.map(({ prompt }) => prompt), ...messages.flatMap(({ content }) => content[0].text ?? [])];
    assert.deepEqual(said.filter((text) => !known.some((seen) => seen.includes(text))), []);
  }
});

test('`messages` is the last request of a compacted run, and one instruction more', async () => {
  const summarize = recorded(goodSummary);
  const session = concluded({ summarize, cache: false });
  await session.send({ force: true });
  const { messages } = await idle(session, 5).send();
  await idle(session, 1).send({ force: true });
  const asked = summarize.requests[1].messages;
  assert.deepEqual(asked.slice(0, messages.length), messages);
  assert.deepEqual(asked.slice(messages.length).map(({ role }) => role), ['assistant', 'user']);
  assert.match(JSON.stringify(asked.at(-1)), /summary/);
});

function inBackground(options) {
  const { summarize, release } = deferredSummary();
  const waited = [];
  const session = roomy({ summarize, background: { waitUntil: (work) => waited.push(work) }, ...options });
  return { session, summarize, release, waited };
}

each({ threshold: { policy: 'threshold', threshold: 20_000 }, auto: {} }, 'in the background, no turn below the ceiling waits for the summary', async (options) => {
  const { session, summarize, release, waited } = inBackground({ ...options, timeoutMs: 600_000 });
  while (session.last?.report.cause !== 'preparing') await idle(session, 1, 60).send();
  assert.deepEqual([session.compactions, summarize.requests.length, waited.length], [0, 1, 1]);
  release();
  await waited[0];
  // A Worker stores the state once the work has settled.
  session.restore();
  const { report } = await idle(session, 1).send();
  assert.ok(report.compacted && report.record.summary.startsWith(SUMMARY), report.reason);
  assert.equal(summarize.requests.length, 1);
});

test('the summary is prepared before it is due', async () => {
  const { session, release, waited } = inBackground({ policy: 'threshold', threshold: 8000 });
  release();
  while (session.compactions === 0) {
    await idle(session, 1).send();
    await Promise.all(waited);
  }
  assert.deepEqual([...new Set(session.reports.map(({ cause }) => cause))], ['not_due', 'threshold']);
  assert.ok(session.last.report.record.summary.startsWith(SUMMARY));
});

test('at the ceiling, a turn waits for the summary that is under way', async () => {
  const { session, summarize, release } = inBackground({ policy: 'threshold', threshold: 5000, maxTokens: 9000 });
  assert.equal((await idle(session, 12).send()).report.cause, 'preparing');
  const sending = idle(session, 4).send();
  release();
  const { report } = await sending;
  assert.deepEqual([report.cause, report.warnings, summarize.requests.length], ['ceiling', [], 1]);
  assert.ok(report.record.summary.startsWith(SUMMARY));
});

test('a background summary that fails rejects nothing, and the next report warns', async () => {
  const { session, waited } = inBackground({ policy: 'threshold', threshold: 3000, summarize: () => Promise.reject(new Error('down')) });
  await idle(session, 10).send();
  await waited[0];
  assert.match((await idle(session, 1).send()).report.warnings.join(), /summary_failed.*down/);
});

test('a summary prepared for a branch that was left is not used', async () => {
  const { session, release, waited } = inBackground({ policy: 'threshold', threshold: 3000 });
  await idle(session, 10).send();
  session.rewind(1);
  await idle(session, 10).send();
  release();
  await waited[0];
  const { report } = await session.send();
  assert.deepEqual([report.compacted, report.record.summary], [false, '']);
});
