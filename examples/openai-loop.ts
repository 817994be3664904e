import { createCompactor, isContextOverflow, type ClassifyRequest } from 'context-compactor';
import OpenAI from 'openai';
import { description, inputSchema, instructions, readLog, task } from './log.ts';

const client = new OpenAI();
const model = 'gpt-5.4-mini';
const summaryModel = 'gpt-6-luna';

async function ask({ prompt, signal, maxTokens }: ClassifyRequest & { maxTokens?: number }) {
  const { choices, usage } = await client.chat.completions.create(
    { model: summaryModel, max_completion_tokens: maxTokens, messages: [{ role: 'user', content: prompt }] },
    { signal },
  );
  return { text: choices[0].message.content, finishReason: choices[0].finish_reason, usage };
}

const compactor = createCompactor({ format: 'openai-chat', model, maxTokens: 8_000, summaryModel, summarize: ask, classify: ask });
const tools: OpenAI.ChatCompletionTool[] = [{ type: 'function', function: { name: 'read_log', description, parameters: inputSchema } }, ...compactor.tools];
const history: OpenAI.ChatCompletionMessageParam[] = [{ role: 'developer', content: instructions }, { role: 'user', content: task }];

async function callModel(overflow?: unknown) {
  const { messages, report } = await compactor.compact(history, { tools, overflow });
  if (report.compacted) console.log(report.reason);
  return client.chat.completions.create({ model, tools, messages });
}

for (let step = 0; step < 50; step++) {
  const { choices, usage } = await callModel().catch((error) => (isContextOverflow(error) ? callModel(error) : Promise.reject(error)));
  compactor.observe(usage);
  const { message } = choices[0];
  history.push(message);

  const calls = message.tool_calls?.filter((call) => call.type === 'function') ?? [];
  if (calls.length === 0) {
    console.log(message.content);
    break;
  }
  for (const { id, function: call } of calls) {
    const content = compactor.runTool(call.name, call.arguments, history) ?? readLog(JSON.parse(call.arguments));
    history.push({ role: 'tool', tool_call_id: id, content });
  }
}
