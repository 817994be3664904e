import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Agent, MemorySession, Runner, setTracingDisabled, tool } from '@openai/agents';
import { createCompactor } from 'context-compactor';
import { description, input, readLog, task } from '../../examples/log.ts';
import { compactingModel } from '../../examples/openai-agents/compacting-model.ts';
import { CEILING, providerFor } from '../support/agent-run.mjs';

setTracingDisabled(true);

for (const stream of [false, true]) {
  test(`the session keeps the originals, and usage is observed (stream: ${stream})`, async (t) => {
    const provider = await providerFor(t);
    Object.assign(process.env, provider.env);
    const compactor = createCompactor({ format: 'openai-responses', model: 'gpt-6.1-sol', maxTokens: CEILING });
    const tools = [tool({ name: 'read_log', description, parameters: input, execute: readLog })];
    const agent = new Agent({ name: 'test', model: compactingModel('gpt-6.1-sol', compactor).model, tools });
    const session = new MemorySession();

    const result = await new Runner().run(agent, task, { session, stream, maxTurns: 50 });
    await result.completed;

    const items = await session.getItems();
    assert.equal(items[0].content, task);
    assert.deepEqual(items.flatMap(({ output }) => output?.text ?? []), Array.from({ length: 30 }, (_, index) => readLog({ page: index + 1 })));
    assert.ok(compactor.metrics().compactionCount > 0);
    assert.deepEqual(compactor.metrics().turns.map((turn) => turn.cachedTokens), provider.requests.map(({ cached }) => cached));
  });
}
