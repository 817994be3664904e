import Anthropic from '@anthropic-ai/sdk';
import { compactingFetch } from 'context-compactor/fetch';
import { description, inputSchema, instructions, readLog, task } from './log.ts';

const client = new Anthropic({
  fetch: compactingFetch({ maxTokens: 8_000, summaryModel: 'claude-haiku-5-5', onReport: (report) => report.compacted && console.log(report.reason) }),
});

// From here on, the loop knows nothing of compaction.
const tools = [{ name: 'read_log', description, input_schema: inputSchema }];
const messages: Anthropic.MessageParam[] = [{ role: 'user', content: task }];
for (let step = 0; step < 50; step++) {
  const { content } = await client.messages.stream({ model: 'claude-sonnet-4-6', max_tokens: 4_000, system: instructions, tools, messages }).finalMessage();
  const calls = content.filter((block) => block.type === 'tool_use');
  if (calls.length === 0) {
    console.log(content.map((block) => (block.type === 'text' ? block.text : '')).join(''));
    break;
  }
  const results = calls.map(({ id, input }) => ({ type: 'tool_result' as const, tool_use_id: id, content: readLog(input as { page: number }) }));
  messages.push({ role: 'assistant', content }, { role: 'user', content: results });
}
