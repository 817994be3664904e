// Past a limit the call is refused, and the compactor carries on.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { Conversation } from './support/conversations.mjs';
import { png } from './support/conversations/content.mjs';
import { each, eachFormat } from './support/promises/each.mjs';
import { Session, refusal } from './support/promises/session.mjs';

const MB = 2 ** 20;
const chatOf = (length, content = 'Hi.') => Array.from({ length }, (_, index) => ({ role: index % 2 ? 'assistant' : 'user', content: index ? content : 'Hello.' }));
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => ({ inner }), 'leaf');

/** A history whose one call has this input. */
function withInput(format, input) {
  const chat = new Conversation(format);
  chat.user();
  chat.step({ calls: [chat.call({ input })] });
  return chat.history;
}

async function assertRefused(format, history, expected, options) {
  const session = new Session(format).skip(20);
  await session.send();
  await assert.rejects(session.compactor.compact(history, options), expected);
  assert.equal((await session.send()).report.compacted, false);
}

test('200,000 messages are accepted', async () => {
  const { report } = await createCompactor({ format: 'openai-chat', maxTokens: 4000 }).compact(chatOf(200_000));
  assert.ok(report.compacted && report.tokens <= 4000);
});

test('200,001 messages are too many', () => assertRefused('openai-chat', chatOf(200_001), refusal('too_large', /200,?000/)));
test('a vast sparse array is refused', () => assertRefused('openai-chat', Object.assign([], { length: 2 ** 32 - 1 }), refusal('too_large')));
test('more than 64 MB of text in many messages is too much', () => assertRefused('openai-chat', chatOf(67, 'a'.repeat(MB)), refusal('too_large', /64/)));
test('more than 64 MB of text in one message is too much', () => assertRefused('openai-chat', chatOf(3, 'a'.repeat(65 * MB)), refusal('too_large', /64/)));

eachFormat('media does not count toward the limit on text', async (format) => {
  const chat = new Conversation(format);
  const image = png(1024, 768, 1.5 * MB);
  chat.user();
  for (let turn = 0; turn < 34; turn++) {
    chat.answer();
    chat.user(chat.text(), { image });
  }
  const { report } = await createCompactor({ format, model: chat.model, maxTokens: 10_000 }).compact(chat.history);
  assert.ok(report.compacted && report.tokens <= 10_000);
});

test('a history of a million tokens is well inside the limits', async () => {
  const session = new Session('anthropic', { maxTokens: 100_000 });
  for (let turn = 0; turn < 900; turn++) session.step({ calls: [session.chat.call({ size: 100 })] });
  assert.ok(session.checker.count({ messages: session.chat.history }) > 1_000_000);
  assert.ok((await session.send()).report.compacted);
});

const WITH_OBJECT_INPUT = ['anthropic', 'gemini', 'ai-sdk', 'ai-sdk-ui'];

each(WITH_OBJECT_INPUT, 'nesting of 100 is accepted', async (format) => {
  const history = withInput(format, nested(100));
  assert.deepEqual((await createCompactor({ format, maxTokens: 4000, cache: false }).compact(history)).messages, history);
});

for (const depth of [129, 100_000]) {
  each(WITH_OBJECT_INPUT, `nesting of ${depth} is too deep`, (format) => assertRefused(format, withInput(format, nested(depth)), refusal('too_large', /128/)));
}

each(WITH_OBJECT_INPUT, 'a cycle is refused, and its message named', (format) => {
  const input = { list: [] };
  input.list.push(input, input);
  return assertRefused(format, withInput(format, input), refusal('invalid_history', /\b1\b/));
});

test('an object used twice is not a cycle', async () => {
  const shared = { path: 'a.ts' };
  const history = withInput('anthropic', { from: shared, to: shared });
  assert.deepEqual((await createCompactor({ format: 'anthropic', maxTokens: 4000, cache: false }).compact(history)).messages, history);
});

test('objects shared so that their JSON would be vast are refused', () => {
  const input = Array.from({ length: 60 }).reduce((inner) => ({ left: inner, right: inner }), 'leaf');
  return assertRefused('anthropic', withInput('anthropic', input), refusal('too_large'));
});

test('a cycle in the tools is refused', () => {
  const tool = { name: 'walk', input_schema: { type: 'object' } };
  tool.input_schema.properties = { next: tool.input_schema };
  return assertRefused('anthropic', chatOf(1), { name: 'CompactorError', message: /tools/ }, { tools: [tool] });
});

test('results with no call, straight after the task, are not kept as part of it', async () => {
  const strays = Array.from({ length: 400 }, (_, nth) => ({ role: 'tool', tool_call_id: `call_${nth}`, content: `Result ${nth}.` }));
  const history = [{ role: 'user', content: 'Audit the logs.' }, ...strays, { role: 'user', content: 'Go on.' }];
  const { report } = await createCompactor({ format: 'openai-chat', maxTokens: 2000 }).compact(history);
  assert.ok(report.compacted && report.tokens <= 2000);
});
