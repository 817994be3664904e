// The tests of adapters and examples prove something only if this provider refuses, and misses its cache, when it should.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startProvider } from './provider.mjs';

const user = (content) => ({ role: 'user', content });
const marked = (text) => [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];

async function started(t) {
  const provider = await startProvider({ reply: () => ({ text: 'Noted.', thinking: 'Thinking it over.' }) });
  t.after(() => provider.close());
  const post = (path, body) => fetch(`${provider.url}/v1/${path}`, { method: 'POST', body: JSON.stringify(body) });
  return { provider, post };
}

test('a result without its call is refused by each API', async (t) => {
  const { provider, post } = await started(t);
  for (const [path, body] of Object.entries({
    messages: { messages: [user([{ type: 'tool_result', tool_use_id: 'lost', content: 'Output' }])] },
    'chat/completions': { messages: [user('Hello'), { role: 'tool', tool_call_id: 'lost', content: 'Output' }] },
    responses: { input: [user('Hello'), { type: 'function_call_output', call_id: 'lost', output: 'Output' }] },
  })) {
    assert.equal((await post(path, { model: 'synthetic', ...body })).status, 400, path);
  }
  assert.deepEqual([provider.refused.length, provider.requests.length], [3, 0]);
});

test('two user messages in a row are refused by each API, for a model with a strict template', async (t) => {
  const { post } = await started(t);
  const messages = [user('Hello'), user('Anyone there?')];
  for (const [path, body] of Object.entries({ messages: { messages }, 'chat/completions': { messages }, responses: { input: messages } })) {
    const statusFor = async (model) => (await post(path, { model, ...body })).status;
    assert.deepEqual([await statusFor('synthetic'), await statusFor('gemma-3-27b-it'), await statusFor('ministral-8b')], [200, 400, 400], path);
  }
});

test('thinking is refused once what came before it has changed', async (t) => {
  const { post } = await started(t);
  const model = 'claude-sonnet-5-5';
  const { content } = await (await post('messages', { model, messages: [user('Hello')] })).json();
  const statusAfter = async (first) => (await post('messages', { model, messages: [user(first), { role: 'assistant', content }, user('More')] })).status;
  assert.deepEqual([await statusAfter('Hello'), await statusAfter('Edited')], [200, 400]);
});

test("Anthropic's cache serves only a marked and unchanged prefix", async (t) => {
  const { post } = await started(t);
  const long = 'word '.repeat(2_000);
  const hits = [];
  for (const content of [long, long, marked(long), marked(long), marked(`Edited ${long}`)]) {
    const { usage } = await (await post('messages', { model: 'claude-sonnet-4-6', messages: [user(content)] })).json();
    hits.push(usage.cache_read_input_tokens > 0);
  }
  assert.deepEqual(hits, [false, false, false, true, false]);
});
