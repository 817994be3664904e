// What the tests of adapters and examples share.
import assert from 'node:assert/strict';
import { task } from '../../examples/log.ts';
import { startProvider } from './provider.mjs';
import { FACT, isCallback, syntheticModel } from './provider/synthetic-model.mjs';

export const CEILING = 8_000;

/** A provider that ends with the test, and fails it if any request was invalid. */
export async function providerFor(test, options) {
  const provider = await startProvider(options);
  test.after(async () => {
    await provider.close();
    assert.deepEqual(provider.refused, []);
  });
  return provider;
}

export const agentRequests = ({ requests }) => requests.filter((request) => !isCallback(request));
export const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);

/** Checks, from the provider's side, a run of the log task with the compactor's three tools. */
export function assertCompactedRun(provider, answer) {
  const requests = agentRequests(provider);
  const last = requests.at(-1);
  assert.equal(requests.length, 34, 'thirty pages, three tools and the answer');
  assert.ok(requests.every(({ tokens }) => tokens <= CEILING), 'every request fits');
  assert.ok(requests.every(({ text }) => text.includes(task)), 'the task stays');
  assert.ok(!last.text.includes('request 5-5 '), 'old pages leave');
  assert.ok(last.text.includes(FACT), 'the remembered fact stays');
  const asked = requests.findIndex(({ lastCall }) => lastCall?.name === 'compact_context');
  assert.ok(requests[asked].tokens < requests[asked - 1].tokens, 'the agent can ask for a compaction');
  assert.match(answer, /request 2-7 for \/orders\/2171 /, 'the agent can recall a page that left');
  const hitRate = sum(requests, 'cached') / sum(requests, 'tokens');
  assert.ok(hitRate > 0.5, `the cache hit rate is ${hitRate}`);
}

/** The same for a program that prints its answer and meets one overflow. `run` is given the provider's environment. */
export async function assertRecoveredRun(test, run) {
  const isLate = ({ lastCall }) => lastCall?.input.page === 27;
  const provider = await providerFor(test, {
    reply: (request) => (isLate(request) && provider.overflows.length === 0 ? { overflow: true } : syntheticModel(request)),
  });
  assertCompactedRun(provider, await run({ ...provider.env, LANGSMITH_TRACING: 'false' }));
  assert.ok(agentRequests(provider).find(isLate).tokens < provider.overflows[0].tokens, 'the second try is smaller');
  assert.ok(provider.requests.some(isCallback));
}
