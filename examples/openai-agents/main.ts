import { Agent, MemorySession, Runner, tool } from '@openai/agents';
import { createCompactor } from 'context-compactor';
import OpenAI from 'openai';
import { description, input, instructions, readLog, task } from '../log.ts';
import { compactingModel } from './compacting-model.ts';

const client = new OpenAI();

const compactor = createCompactor({
  format: 'openai-responses',
  model: 'gpt-6.1-sol',
  maxTokens: 8_000,
  summaryModel: 'gpt-6-luna',
  summarize: async ({ prompt, signal }) => (await client.responses.create({ model: 'gpt-6-luna', input: prompt }, { signal })).output_text,
});
const { model, runTool } = compactingModel('gpt-6.1-sol', compactor, (report) => report.compacted && console.log(report.reason));
const contextTools = compactor.tools.map(({ name, description, parameters }) =>
  tool({ name, description, parameters, execute: (input) => runTool(name, input) }),
);

const readLogTool = tool({ name: 'read_log', description, parameters: input, execute: readLog });
const agent = new Agent({ name: 'Investigator', instructions, model, tools: [readLogTool, ...contextTools] });
const session = new MemorySession();

const result = await new Runner({ tracingDisabled: true }).run(agent, task, { session, maxTurns: 50 });
console.log(result.finalOutput);
console.log(`The session holds all ${(await session.getItems()).length} items.`);
