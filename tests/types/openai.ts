import { createCompactor } from 'context-compactor';
import type OpenAI from 'openai';
import { exactly } from './same.js';

const model = 'gpt-6.1-sol';

export async function chatTurn(client: OpenAI, history: OpenAI.ChatCompletionMessageParam[], own: OpenAI.ChatCompletionTool[]) {
  const compactor = createCompactor({
    format: 'openai-chat',
    model,
    async summarize({ messages, signal }) {
      const { choices, usage } = await client.chat.completions.create({ model, messages }, { signal });
      return { text: choices[0].message.content, finishReason: choices[0].finish_reason, usage };
    },
  });
  const tools = [...own, ...compactor.tools];
  const { messages } = await compactor.compact(history, { tools });
  exactly<OpenAI.ChatCompletionMessageParam[]>()(messages);
  compactor.observe((await client.chat.completions.create({ model, messages, tools })).usage);
}

export async function responsesTurn(client: OpenAI, history: OpenAI.Responses.ResponseInputItem[], instructions: string, own: OpenAI.Responses.Tool[]) {
  const compactor = createCompactor({ format: 'openai-responses', model });
  const tools = [...own, ...compactor.tools];
  const { messages, system } = await compactor.compact(history, { system: instructions, tools });
  exactly<OpenAI.Responses.ResponseInputItem[]>()(messages);
  compactor.observe((await client.responses.create({ model, input: messages, instructions: system, tools })).usage);
}
