import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { generateText } from 'ai';
import { createCompactor } from 'context-compactor';
import { withCompaction } from 'context-compactor/ai-sdk';
import { Conversation } from '../support/conversations.mjs';
import { each } from '../support/promises/each.mjs';
import { violations } from '../support/validity.mjs';
import { compactOnce, logOf, occurrences, recordingFetch, user } from './wire.mjs';

const ON_BEDROCK = 'eu.anthropic.claude-sonnet-4-6';
const GPT = { format: 'openai-responses', model: 'gpt-6.1-sol' };

test("Bedrock's provider sends a cache point at the end, with the lifetime that was asked for", async () => {
  const usage = { inputTokens: 2000, outputTokens: 2, totalTokens: 2002 };
  const { fetch, bodies } = recordingFetch(() => ({ output: { message: { role: 'assistant', content: [{ text: 'Read.' }] } }, stopReason: 'end_turn', usage }));
  const bedrock = createAmazonBedrock({ region: 'eu-west-1', apiKey: 'synthetic', fetch });
  await generateText({ model: withCompaction(bedrock(ON_BEDROCK), { cache: { ttl: '1h' } }).model, prompt: logOf('north', 200) });
  assert.deepEqual(bodies[0].messages.at(-1).content.at(-1), { cachePoint: { type: 'default', ttl: '1h' } });
});

each(['ai-sdk', 'ai-sdk-ui'], 'cache points do not pile up in a result that is carried forward', async (format) => {
  const chat = new Conversation(format, { model: ON_BEDROCK });
  const compactor = createCompactor({ format, model: ON_BEDROCK });
  let messages = [];
  for (let turn = 0; turn < 8; turn++) {
    ({ messages } = await compactor.compact([...messages, ...chat.user(chat.text(40)).messages]));
    assert.ok(occurrences(messages.at(-1), 'cachePoint') > 0);
    assert.deepEqual(violations(format, messages, { model: ON_BEDROCK }), []);
    messages.push(...chat.answer().messages);
  }
});

test("the caller's own cache points count towards the four", async () => {
  const providerOptions = { bedrock: { cachePoint: { type: 'default' } } };
  const system = Array.from({ length: 4 }, (_, nth) => ({ role: 'system', content: `Rule ${nth}.`, providerOptions }));
  const { messages } = await compactOnce({ format: 'ai-sdk', model: ON_BEDROCK }, [user(logOf('north', 200))], { system });
  assert.equal(occurrences(messages, 'cachePoint'), 0);
});

const OUTPUTS = {
  text: logOf('north', 200),
  parts: [{ type: 'input_text', text: logOf('north', 200) }],
  'text that must be shortened': logOf('north', 4000),
  'parts that must be shortened': ['north', 'south'].map((name) => ({ type: 'input_text', text: logOf(name, 2000) })),
};

each(OUTPUTS, 'the 12-hour breakpoint reaches a function output', async (output) => {
  const history = [user('Read it.'), { type: 'function_call', call_id: 'a', name: 'gauge', arguments: '{}' }, { type: 'function_call_output', call_id: 'a', output }];
  const { messages } = await compactOnce({ ...GPT, maxTokens: 10_000, cache: { ttl: '12h' } }, history);
  const [part, ...others] = messages.at(-1).output;
  assert.deepEqual([part.type, part.prompt_cache_breakpoint, others], ['input_text', { mode: 'explicit', ttl: '12h' }, []]);
  assert.ok(part.text.startsWith('north valve 0 ') && part.text.length < 40_000);
  assert.deepEqual(violations(GPT.format, messages, GPT), []);
});

test('a breakpoint is sent only once the request is long enough to be cached', async () => {
  const breakpoints = async (text) => occurrences((await compactOnce(GPT, [user(text)])).messages, 'prompt_cache_breakpoint');
  assert.deepEqual([await breakpoints('Good morning.'), await breakpoints(logOf('north', 200))], [0, 1]);
});
