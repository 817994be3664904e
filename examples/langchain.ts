import { ChatAnthropic } from '@langchain/anthropic';
import { MemorySaver } from '@langchain/langgraph';
import { compactionMiddleware, modelCallbacks } from 'context-compactor/langchain';
import { createAgent, tool } from 'langchain';
import { description, input, instructions, readLog, task } from './log.ts';

const compaction = compactionMiddleware({
  maxTokens: 8_000,
  ...modelCallbacks(new ChatAnthropic({ model: 'claude-haiku-5-5' })),
  tools: true,
  onReport: (report) => report.compacted && console.log(report.reason),
});

const agent = createAgent({
  model: new ChatAnthropic({ model: 'claude-sonnet-4-6' }),
  systemPrompt: instructions,
  tools: [tool(readLog, { name: 'read_log', description, schema: input })],
  middleware: [compaction],
  checkpointer: new MemorySaver(),
});

const { messages } = await agent.invoke({ messages: task }, { configurable: { thread_id: 'incident-1' }, recursionLimit: 100 });
console.log(messages.at(-1)?.text);
