import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createOpenRouter } from '@openrouter/ai-sdk-provider';
import { generateText, isStepCount, tool } from 'ai';
import { createCompactor } from 'context-compactor';
import { withCompaction } from 'context-compactor/ai-sdk';
import { z } from 'zod';
import { Conversation } from '../support/conversations.mjs';
import { each } from '../support/promises/each.mjs';
import { logOf, occurrences, recordingFetch, user } from './wire.mjs';

const COPIERS = ['kimi-k3', 'kimi-for-coding', 'deepseek-v4-pro', 'MiniMax-M9', 'glm-5.3', 'qwen3:8b'];

/** The request just after the first compaction of a run in which every call follows a thought. */
async function afterCompaction(format, model) {
  const chat = new Conversation(format, { model: 'claude-opus-5-5' });
  const compactor = createCompactor({ format, model, maxTokens: 6000 });
  chat.user();
  for (;;) {
    chat.step({ reasoning: 'A-THOUGHT' });
    const { messages, report } = await compactor.compact(chat.history);
    if (report.compacted) return messages;
  }
}

for (const [format, call] of [['anthropic', '"type":"tool_use"'], ['ai-sdk', '"type":"tool-call"']]) {
  each(COPIERS, `a model that copies Claude's thinking gets it back with each call in ${format}`, async (model) => {
    const messages = await afterCompaction(format, model);
    assert.ok(occurrences(messages, call) > 0);
    assert.equal(occurrences(messages, 'A-THOUGHT'), occurrences(messages, call));
  });

  each(['claude-opus-5-5', 'our-deployment'], `what may be Claude's thinking is stripped in ${format}`, async (model) => {
    assert.equal(occurrences(await afterCompaction(format, model), 'A-THOUGHT'), 0);
  });
}

const DETAILS = {
  readable: (nth) => ({ type: 'reasoning.text', text: `On to ${nth}.`, signature: `seal-${nth}` }),
  encrypted: (nth) => ({ type: 'reasoning.encrypted', data: `seal-${nth}` }),
};

for (const [kind, detail] of Object.entries(DETAILS)) {
  test(`Claude's ${kind} thinking does not outlive its prefix through OpenRouter's provider`, async () => {
    const { fetch, bodies } = recordingFetch((nth) => {
      const tool_calls = [{ id: `call_${nth}`, type: 'function', function: { name: 'gauge', arguments: `{"nth":${nth}}` } }];
      const message = { role: 'assistant', content: '', tool_calls, reasoning_details: [{ ...detail(nth), format: 'anthropic-claude-v1' }] };
      return { id: 'reply', model: 'claude', choices: [{ index: 0, finish_reason: 'tool_calls', message }] };
    });
    const compacted = [];
    const claude = createOpenRouter({ apiKey: 'synthetic', fetch })('anthropic/claude-sonnet-5.5');
    const { model } = withCompaction(claude, { maxTokens: 10_000, onReport: (report) => compacted.push(report.compacted) });
    const tools = { gauge: tool({ inputSchema: z.object({ nth: z.number() }), execute: ({ nth }) => logOf(nth) }) };
    await generateText({ model, tools, prompt: 'Read every gauge.', stopWhen: isStepCount(16) });
    const at = compacted.indexOf(true);
    assert.deepEqual(bodies.slice(at - 1, at + 2).map((body) => occurrences(body, 'seal-')), [at - 1, 0, 1]);
  });
}

test("LiteLLM's copy of Claude's thinking is stripped with the rest", async () => {
  const history = [user('Read every gauge.')];
  const compactor = createCompactor({ format: 'openai-chat', model: 'claude-opus-5-5', maxTokens: 8000 });
  for (let nth = 0; ; nth++) {
    const tool_calls = [{ id: `call_${nth}`, type: 'function', function: { name: 'gauge', arguments: '{}' } }];
    history.push({ role: 'assistant', tool_calls, thinking_blocks: [{ type: 'thinking', thinking: 'Next one.', signature: 'seal' }] });
    history.push({ role: 'tool', tool_call_id: `call_${nth}`, content: logOf(nth) });
    const { messages, report } = await compactor.compact(history);
    assert.equal(occurrences(messages, '"seal"'), report.compacted ? 0 : nth + 1);
    if (report.compacted) break;
  }
});
