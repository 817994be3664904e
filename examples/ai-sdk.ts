import { anthropic } from '@ai-sdk/anthropic';
import { ToolLoopAgent, isStepCount, tool } from 'ai';
import { modelCallbacks, withCompaction } from 'context-compactor/ai-sdk';
import { description, input, instructions, readLog, task } from './log.ts';

const read_log = tool({ description, inputSchema: input, execute: readLog });

const { model, tools } = withCompaction(anthropic('claude-sonnet-4-6'), {
  maxTokens: 8_000,
  ...modelCallbacks(anthropic('claude-haiku-5-5')),
  onReport: (report) => report.compacted && console.log(report.reason),
});
const agent = new ToolLoopAgent({ model, instructions, tools: { read_log, ...tools }, stopWhen: isStepCount(50) });

const { text } = await agent.generate({ prompt: task });
console.log(text);
