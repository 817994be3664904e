import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SUMMARY, goodSummary, recorded } from '../support/conversations/callbacks.mjs';
import { each, eachFormat } from '../support/promises/each.mjs';
import { POLICIES, mentions } from '../support/promises/session.mjs';
import { PATH, act, edit, idle, read, roomy, shell, source, untilCompacted } from './runs.mjs';

const turnsIn = ({ messages }) => messages.filter((message) => mentions(message, 'tool_use_id')).length;

each({ 1: [1, [1, 2, 3, 3, 3, 3, 3, 3, 3]], 3: [3, [1, 2, 3, 4, 5, 3, 4, 5, 3]] }, 'sliding-window moves by its stride and calls no model', async ([stride, expected]) => {
  const [summarize, classify] = [recorded(goodSummary), recorded(() => 'stuck')];
  const session = roomy({ policy: 'sliding-window', keepTurns: 3, stride, summarize, classify });
  const turns = [];
  for (let turn = 0; turn < 9; turn++) turns.push(turnsIn(await idle(session, 1).send()));
  assert.deepEqual(turns, expected);
  assert.equal(session.last.report.cause, 'window');
  assert.deepEqual([summarize.requests, classify.requests], [[], []]);
});

each(['threshold', 'structured', 'auto'], 'the first request past `threshold` compacts', async (policy) => {
  const session = roomy({ policy, threshold: 3000, keepTurns: 2 });
  const report = await untilCompacted(session);
  assert.equal(report.cause, 'threshold');
  assert.ok(session.reports.at(-2).tokens <= 3000 && report.tokensBefore > 3000 && report.tokens < 3000);
  assert.match(report.reason, /3,000/);
  assert.equal(turnsIn(session.last), 2);
});

const DEFAULT_THRESHOLDS = {
  '80% of maxTokens': [{ maxTokens: 50_000 }, '40,000'],
  '200,000': [{ maxTokens: 900_000, model: 'claude-fable-5-2' }, '200,000'],
};

each(DEFAULT_THRESHOLDS, 'the default threshold', async ([options, figure]) => {
  assert.match((await roomy({ policy: 'threshold', ...options }).send()).report.reason, new RegExp(`threshold of ${figure}`));
});

each(POLICIES, '`force` compacts early, and the model is told to look again', async (policy) => {
  const { report, messages } = await idle(roomy({ policy, keepTurns: 3 }), 8).send({ force: true });
  assert.deepEqual([report.compacted, report.cause], [true, 'forced']);
  assert.ok(report.tokens < report.tokensBefore);
  assert.match(report.record.text, /condensed.*ask or look again rather than assume/);
  assert.ok(mentions(messages, report.record.text));
  assert.deepEqual(report.removed.map(({ index }) => index), Array.from({ length: 10 }, (_, nth) => nth + 1));
});

const NOTES = '## Decisions\n- Keep the parser\n- Round half up\n**Plan:**\n- Run the tests';

async function mendLedger(options, format) {
  const session = roomy(options, format);
  await session.send();
  await session.remember('Totals are in cents.');
  act(session, read('docs/rates.md', source('rates')), read(PATH, source('ledger')), edit(PATH, 'amounts[1] * rates.ledger', 'amounts[1] * rates.daily'));
  act(session, edit('src/missing.ts', 'a', 'b', 'Error: no such file'), shell('npm test', 'Error: 2 failing'), shell('npm run lint', 'Clean'));
  session.chat.answer('The rate was stale.');
  session.chat.user('Go on, in French.');
  return (await idle(session, 6).send({ force: true })).report.record;
}

for (const policy of ['structured', 'auto']) {
  eachFormat(`${policy} records files and commands from the calls, and decisions and plan from the summary`, async (format) => {
    const { filesExamined, filesChanged, commands, facts, decisions, plan, text } = await mendLedger({ policy, summarize: () => NOTES }, format);
    assert.deepEqual(
      { filesExamined, filesChanged, commands: commands.slice(0, 3).map((line) => line.replace(/^m\w+ /, '')), facts, decisions, plan },
      {
        filesExamined: ['docs/rates.md'],
        filesChanged: [PATH],
        commands: ['edit_file src/missing.ts → Error: no such file', 'npm test → Error: 2 failing', 'npm run lint → Clean'],
        facts: ['Totals are in cents.'],
        decisions: ['Keep the parser', 'Round half up'],
        plan: ['Run the tests'],
      },
    );
    for (const said of [...filesExamined, ...filesChanged, ...commands, ...facts, NOTES, 'Go on, in French.']) assert.ok(text.includes(said), said);
  });
}

each(['threshold', 'structured', 'auto'], "without `summarize`, the record keeps the agent's words and the files", async (policy) => {
  const { summary, filesChanged, text } = await mendLedger({ policy });
  assert.deepEqual([summary, filesChanged], ['', [PATH]]);
  assert.ok(text.includes('The rate was stale.'));
});

each({ threshold: ['threshold', false], structured: ['structured', false], auto: ['auto', true] }, 'only auto quotes files beside the summary', async ([policy, quotes]) => {
  const { summary, text } = await mendLedger({ policy, summarize: goodSummary });
  assert.ok(summary.startsWith(SUMMARY));
  assert.equal(/roundCents\(\w+Total7, 7\)/.test(text), quotes);
});

test('the record is empty until the first compaction', async () => {
  const { record, removed } = (await idle(roomy(), 2).send()).report;
  assert.deepEqual([removed, ...Object.values(record)].filter((field) => field.length > 0), []);
});
