import type { Content, GoogleGenAI, Tool } from '@google/genai';
import { createCompactor } from 'context-compactor';
import { exactly } from './same.js';

const model = 'gemini-3.8-flash';

export async function turn(client: GoogleGenAI, history: Content[], instruction: Content, own: Tool[]) {
  const compactor = createCompactor({
    format: 'gemini',
    model,
    summarize: async ({ prompt }) => (await client.models.generateContent({ model, contents: prompt })).text,
  });
  const tools = [...own, { functionDeclarations: compactor.tools }];
  const { messages, system } = await compactor.compact(history, { system: instruction, tools });
  exactly<Content[]>()(messages);
  exactly<Content>()(system);
  const reply = await client.models.generateContent({ model, contents: messages, config: { systemInstruction: system, tools } });
  compactor.observe(reply.usageMetadata);
}
