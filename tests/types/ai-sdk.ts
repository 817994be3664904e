import { type LanguageModel, type ModelMessage, type ToolSet, type UIMessage, convertToModelMessages, generateText, jsonSchema, tool } from 'ai';
import { createCompactor } from 'context-compactor';
import { exactly } from './same.js';

export async function turn(model: LanguageModel, history: ModelMessage[], own: ToolSet) {
  const compactor = createCompactor({
    format: 'ai-sdk',
    maxTokens: 100_000,
    summarize: ({ prompt, maxTokens, signal }) => generateText({ model, prompt, maxOutputTokens: maxTokens, abortSignal: signal }),
  });
  const tools = { ...own };
  for (const { name, description, inputSchema } of compactor.tools) {
    tools[name] = tool({ description, inputSchema: jsonSchema(inputSchema), execute: (input) => compactor.runTool(name, input, history) });
  }
  const { messages, system } = await compactor.compact(history, { system: 'Be brief.', tools });
  exactly<ModelMessage[]>()(messages);
  compactor.observe((await generateText({ model, instructions: system, messages, tools })).usage);
}

type AppMessage = UIMessage<{ sentAt: number }, { progress: { done: number } }>;

export async function uiTurn(model: LanguageModel, history: AppMessage[]) {
  const { messages } = await createCompactor({ format: 'ai-sdk-ui', maxTokens: 100_000 }).compact(history);
  exactly<AppMessage[]>()(messages);
  await generateText({ model, messages: await convertToModelMessages(messages) });
}
