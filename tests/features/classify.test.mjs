import assert from 'node:assert/strict';
import { test } from 'node:test';
import { goodSummary, recorded } from '../support/conversations/callbacks.mjs';
import { each } from '../support/promises/each.mjs';
import { act, idle, roomy, shell, untilCompacted } from './runs.mjs';

const DUE = { policy: 'threshold', threshold: 3000 };
const REPLIES = {
  resolved: ['resolved', 'threshold'],
  converging: ['**Converging**, since the tests pass.', 'threshold'],
  'after thinking': [{ text: '<think>Is it stuck?</think> resolved' }, 'threshold'],
  mid_derivation: ['Mid-derivation.', 'held'],
  stuck: ['Not resolved: stuck', 'held'],
  'the states recited': ['resolved: it is finished.\nconverging: it makes progress.\nmid_', 'held'],
};

each(REPLIES, 'the verdict decides a compaction that is due, and a hold buys no summary', async ([reply, cause]) => {
  const summarize = recorded(goodSummary);
  const { report } = await idle(roomy({ ...DUE, summarize, classify: () => reply }), 10).send();
  assert.equal(report.cause, cause);
  assert.equal(summarize.requests.length, cause === 'held' ? 0 : 1);
});

test('it is first asked when a compaction is due, and sees only the last turns', async () => {
  const classify = recorded(() => 'resolved');
  const session = roomy({ ...DUE, classify });
  act(session, shell('make clean', 'EARLY OUTPUT'));
  await untilCompacted(session, { after: () => assert.equal(classify.requests.length, 0) });
  const [{ prompt }, ...others] = classify.requests;
  assert.equal(others.length, 0);
  assert.ok(prompt.includes(session.chat.history.at(-2).content[0].input.command) && !prompt.includes('EARLY OUTPUT'));
  for (const state of ['resolved', 'converging', 'mid_derivation', 'stuck']) assert.ok(prompt.includes(`${state}: `));
});

each(['threshold', 'structured'], 'a hold says why, and ends as soon as the run is resolved', async (policy) => {
  let state = 'stuck';
  const session = idle(roomy({ ...DUE, policy, classify: () => state }), 10);
  assert.match((await session.send()).report.reason, /stuck.*threshold/);
  state = 'resolved';
  assert.equal((await idle(session, 1).send()).report.cause, 'threshold');
});

each({ ceiling: [{ maxTokens: 4000 }, {}], forced: [{}, { force: true }] }, 'it is not asked when there is no choice', async ([options, request]) => {
  const classify = recorded(() => 'stuck');
  const { report } = await idle(roomy({ ...DUE, ...options, classify }), 12).send(request);
  assert.deepEqual([report.compacted, classify.requests], [true, []]);
});

test('it gates auto too, without being asked on every turn', async () => {
  let state = 'mid_derivation';
  const classify = recorded(() => state);
  const session = roomy({ classify });
  const held = () => session.reports.filter(({ cause }) => cause === 'held').length;
  while (held() < 12) assert.equal((await idle(session, 1, 80).send()).report.compacted, false);
  assert.ok(classify.requests.length <= 6, `${classify.requests.length} calls`);
  state = 'converging';
  assert.equal((await untilCompacted(session, { most: 8 })).cause, 'pays');
});
