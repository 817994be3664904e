import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agentRequests, assertCompactedRun, providerFor } from '../support/agent-run.mjs';
import { exec } from '../support/installed.mjs';
import { isCallback, syntheticModel } from '../support/provider/synthetic-model.mjs';

const runExample = (name, env) => exec('node', ['scripts/example.mjs', name], { env: { ...env, LANGSMITH_TRACING: 'false' } });

for (const name of ['anthropic-loop', 'openai-loop', 'ai-sdk', 'langchain', 'openai-agents']) {
  test(`${name} finishes a long task under its ceiling, and recovers from an overflow`, async (t) => {
    const provider = await providerFor(t, {
      reply: (request) => (request.lastCall?.input.page === 27 && provider.overflows.length === 0 ? { overflow: true } : syntheticModel(request)),
    });
    assertCompactedRun(provider, await runExample(name, provider.env));
    const retry = agentRequests(provider).find(({ lastCall }) => lastCall?.input.page === 27);
    assert.ok(retry.tokens < provider.overflows[0].tokens);
    assert.ok(provider.requests.some(isCallback));
  });
}

test('an example runs with no API key', async () => {
  assert.match(await runExample('anthropic-loop', { ANTHROPIC_API_KEY: '' }), /synthetic provider[^]*Done\./);
});
