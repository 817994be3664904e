import Anthropic from '@anthropic-ai/sdk';
import { createCompactor, isContextOverflow, type ClassifyRequest } from 'context-compactor';
import { description, inputSchema, instructions, readLog, task } from './log.ts';

const client = new Anthropic();
const model = 'claude-sonnet-4-6';
const summaryModel = 'claude-haiku-5-5';

async function ask({ prompt, signal, maxTokens = 100 }: ClassifyRequest & { maxTokens?: number }) {
  const reply = await client.messages.create({ model: summaryModel, max_tokens: maxTokens, messages: [{ role: 'user', content: prompt }] }, { signal });
  return { text: reply.content.find((block) => block.type === 'text')?.text, finishReason: reply.stop_reason, usage: reply.usage };
}

const compactor = createCompactor({ format: 'anthropic', model, maxTokens: 8_000, summaryModel, summarize: ask, classify: ask });
const tools = [{ name: 'read_log', description, input_schema: inputSchema }, ...compactor.tools];
const history: Anthropic.MessageParam[] = [{ role: 'user', content: task }];

async function callModel(overflow?: unknown) {
  const { messages, system, report } = await compactor.compact(history, { system: instructions, tools, overflow });
  if (report.compacted) console.log(report.reason);
  return client.messages.stream({ model, max_tokens: 4_000, system, tools, messages }).finalMessage();
}

for (let step = 0; step < 50; step++) {
  const reply = await callModel().catch((error) => (isContextOverflow(error) ? callModel(error) : Promise.reject(error)));
  compactor.observe(reply.usage);
  history.push({ role: 'assistant', content: reply.content });

  const calls = reply.content.filter((block) => block.type === 'tool_use');
  if (calls.length === 0) {
    console.log(reply.content.find((block) => block.type === 'text')?.text);
    break;
  }
  const results = calls.map(({ id, name, input }) => ({
    type: 'tool_result' as const,
    tool_use_id: id,
    content: compactor.runTool(name, input, history) ?? readLog(input),
  }));
  history.push({ role: 'user', content: results });
}
