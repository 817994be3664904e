import type Anthropic from '@anthropic-ai/sdk';
import { createCompactor } from 'context-compactor';
import { exactly } from './same.js';

const model = 'claude-sonnet-4-6';

export async function turn(client: Anthropic, history: Anthropic.MessageParam[], prompt: Anthropic.TextBlockParam[], own: Anthropic.ToolUnion[]) {
  const compactor = createCompactor({
    format: 'anthropic',
    model,
    async summarize({ messages, maxTokens, signal }) {
      const reply = await client.messages.create({ model, max_tokens: maxTokens, messages }, { signal });
      return { text: reply.content.find((block) => block.type === 'text')?.text, finishReason: reply.stop_reason, usage: reply.usage };
    },
    pin: (message: Anthropic.MessageParam) => message.role === 'system',
  });
  const tools = [...own, ...compactor.tools];
  const { messages, system } = await compactor.compact(history, { system: prompt, tools });
  exactly<Anthropic.MessageParam[]>()(messages);
  exactly<Anthropic.TextBlockParam[]>()(system);
  const reply = await client.messages.create({ model, max_tokens: 1024, system, tools, messages });
  compactor.observe(reply.usage);
  for (const block of reply.content) if (block.type === 'tool_use') compactor.runTool(block.name, block.input, history);
}

export async function betaTurn(client: Anthropic, history: readonly Anthropic.Beta.BetaMessageParam[]) {
  const compactor = createCompactor({ format: 'anthropic', model });
  const { messages, system } = await compactor.compact(history, { system: 'Be brief.' });
  await client.beta.messages.create({ model, max_tokens: 1024, system, messages, tools: compactor.tools });
}
