import { anthropic } from '@ai-sdk/anthropic';
import { stepCountIs, streamText, tool } from 'ai';
import { modelCallbacks, withCompaction } from 'context-compactor/ai-sdk';
import { description, input, instructions, readLog, task } from './log.ts';

const read_log = tool({ description, inputSchema: input, execute: readLog });
const { model, tools } = withCompaction(anthropic('claude-sonnet-4-6'), { maxTokens: 8_000, ...modelCallbacks(anthropic('claude-haiku-5-5')) });

console.log(await streamText({ model, system: instructions, prompt: task, tools: { read_log, ...tools }, stopWhen: stepCountIs(50) }).text);
