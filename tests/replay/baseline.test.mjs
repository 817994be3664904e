// What savings are measured against, and the prices that go into it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replay, total } from 'context-compactor/replay';
import { billed, near, syntheticRun } from './runs.mjs';

const SONNET = 'claude-sonnet-4-6';
const plain = (transcript, options) => replay(transcript, { policies: [], ...options });

/** A run with a request a minute, each billed as `[cacheRead, cacheWrite, more]`. */
function recorded(...usages) {
  const transcript = billed(SONNET, usages.map((_, minute) => minute));
  const calls = usages.map(([cacheRead, cacheWrite, more], index) => ({ ...transcript.calls[index], input: 0, cacheRead, cacheWrite, ...more }));
  return { ...transcript, calls };
}

test('the baseline is the recorded bill, also past the agent\'s own compaction', () => {
  const { baseline, runs } = plain(recorded([0, 50_000], [50_000, 1000], [0, 9000, { compactions: 1 }], [9000, 1000, { compactions: 1 }]));
  near(baseline.bill, (61_000 * 3.75 + 59_000 * 0.3) / 1e6);
  assert.deepEqual([baseline.policy, baseline.compactions, baseline.peakTokens], ['recorded', 1, 51_000]);
  assert.ok(runs[0].turns.at(-1).tokens > 51_000, 'usage after a compaction does not size the whole history');
  near(runs[0].saving, 1 - runs[0].bill / baseline.bill);
});

test('writes are billed for the lifetime that each was recorded with', () => {
  near(plain(recorded([0, 10_000, { cacheWrite1h: 4000 }])).baseline.bill, (4000 * 6 + 6000 * 3.75) / 1e6);
});

test('a real cache\'s bad or good luck is no policy\'s saving or loss', () => {
  const missed = recorded([0, 10_000], [2000, 10_000], [11_000, 3000]);
  const warm = recorded([8000, 2000], [10_000, 2000], [12_000, 2000]);
  const lagging = recorded([0, 10_000], [9500, 2500], [11_900, 2100]);
  const outlived = recorded([0, 10_000], [10_000, 2000, { at: 1e7 }]);
  for (const transcript of [missed, warm, outlived, lagging]) {
    for (const run of replay(transcript, { policies: ['threshold'] }).runs) near(run.saving, 0);
  }
});

test('a miss that a longer lifetime would have avoided is not carried over to it', () => {
  const [none] = plain(recorded([0, 10_000], [0, 12_000, { at: 600_000 }]), { cache: { ttl: '1h' } }).runs;
  assert.equal(none.turns[1].cachedTokens, 10_000);
});

test('an agent that never used the cache is billed as it was, with a warning', () => {
  const { baseline, warnings } = plain(billed(SONNET, [0, 1], { cacheRead: 0 }));
  near(baseline.bill, (22_000 * 3) / 1e6);
  assert.match(warnings.join(), /caching alone/);
});

test('usage on one model is not the bill on another', () => {
  const transcript = recorded([0, 10_000]);
  assert.equal(plain(transcript, { model: 'anthropic/claude-sonnet-4.6' }).baseline.policy, 'recorded');
  const { baseline, assumptions } = plain(transcript, { model: 'gpt-5.4' });
  assert.equal(baseline.policy, 'none');
  assert.match(assumptions[0], /another model/);
});

test('without usage, the baseline fits the window', () => {
  const [transcript, contextWindow] = [syntheticRun('anthropic'), 14_000];
  assert.equal(plain(transcript).baseline.policy, 'none');
  const { baseline, runs } = plain(transcript, { model: { name: SONNET, contextWindow }, threshold: 3000 });
  assert.deepEqual([baseline.policy, baseline.turns.length], ['fitted', runs[0].turns.length]);
  assert.ok(baseline.peakTokens > contextWindow / 2 && baseline.peakTokens <= contextWindow && runs[0].peakTokens > contextWindow);
});

test('the prices shown are those billed, whichever of them were given', () => {
  const hourly = recorded([0, 10_000, { cacheWrite1h: 10_000 }], [10_000, 2000, { cacheWrite1h: 2000 }]);
  for (const name of [SONNET, 'claude-unlisted']) {
    for (const given of [{}, { cacheWrite: 4 }, { cacheRead: 0.7 }, { input: 2, cacheWrite: 40 }]) {
      const { prices, baseline, runs } = plain(hourly, { model: { name, prices: given }, maxTokens: 1e5 });
      for (const [key, price] of Object.entries(given)) near(prices[key], price);
      near(runs[0].bill, (runs[0].cachedTokens * prices.cacheRead + (runs[0].inputTokens - runs[0].cachedTokens) * prices.cacheWrite) / 1e6);
      near(baseline.bill, (10_000 * prices.cacheRead + 12_000 * prices.cacheWrite) / 1e6);
    }
  }
});

test('a higher price tier is shown once a request reaches it', () => {
  const at = (input) => plain(billed('gpt-5.4', [0], { input }));
  assert.deepEqual([at(200_000).tier, at(200_000).warnings], [null, []]);
  const { tier, baseline, warnings } = at(300_000);
  near(baseline.bill, 0.3 * tier.prices.input);
  assert.match(warnings.join(), /above 272,000 tokens/);
});

test('a ceiling above the window is lowered with a warning', () => {
  const { maxTokens, contextWindow, warnings } = plain(billed('claude-haiku-4-5-20251001', [0]), { maxTokens: 5e6 });
  assert.ok(maxTokens <= contextWindow);
  assert.match(warnings.join(), /ceiling of 5,000,000/);
});

test('a history that needs mending says so, and a sound one does not', () => {
  const sound = syntheticRun('anthropic', { steps: 3 });
  assert.doesNotMatch(plain(sound).assumptions.join(), /mend/);
  for (const lost of [1, 2]) assert.match(plain({ ...sound, messages: sound.messages.toSpliced(lost, 1) }).assumptions.join(), /Messages mended: 1, the first near messages\[[13]\]/);
});

test('each point of the sweep is the replay at that retention, and one of them is recommended', () => {
  const [transcript, options] = [syntheticRun('anthropic'), { maxTokens: 12_000, policies: ['auto'] }];
  const { sweep, recommendation } = replay(transcript, { ...options, sweep: true });
  assert.deepEqual(sweep.map((point) => point.retention), [0, 0.25, 0.5, 0.75, 1]);
  for (const { retention, bill, blindSteps } of sweep) {
    const [, auto] = replay(transcript, { ...options, retention }).runs;
    assert.deepEqual([bill, blindSteps], [auto.bill, auto.blindSteps]);
  }
  assert.equal(recommendation.code, `createCompactor({ format: "anthropic", model: "${transcript.model}", maxTokens: 12000, summarize, retention: ${recommendation.retention} })`);
  assert.equal(replay(transcript, options).recommendation, null);
});

test('results add up, if they are of the same policies', () => {
  const results = [syntheticRun('gemini'), recorded([0, 10_000])].map((transcript) => replay(transcript, { maxTokens: 12_000, sweep: true }));
  const { baseline, runs, sweep, recommendation } = total(results);
  assert.equal(baseline.policy, 'mixed');
  near(runs[1].saving, 1 - (results[0].runs[1].bill + results[1].runs[1].bill) / (results[0].baseline.bill + results[1].baseline.bill));
  near(sweep[4].bill, results[0].sweep[4].bill + results[1].sweep[4].bill);
  assert.match(recommendation.code, /\.\.\.options, retention/);
  for (const wrong of [[], undefined, [{}], [results[0], plain(recorded([0, 10]))]]) assert.throws(() => total(wrong), { code: 'invalid_options' });
});
