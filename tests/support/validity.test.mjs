// The validity check must accept what is sound and name what is not, or the tests that use it prove nothing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Conversation } from './conversations.mjs';
import { png } from './conversations/content.mjs';
import { each, eachFormat, formatsExcept } from './promises/each.mjs';
import { violations } from './validity.mjs';
import { sdkViolations } from './validity/sdk.mjs';

const codes = (found) => [...new Set(found.map((violation) => violation.split(':')[0]))];

/** A task, then one step with reasoning, text and a call. */
function started(format, model) {
  const chat = new Conversation(format, { model });
  chat.user();
  chat.step({ reasoning: chat.text(), text: chat.text() });
  return chat;
}

eachFormat('a conversation with every feature is valid', async (format) => {
  const chat = started(format);
  chat.step({ server: 'c2VhbGVk', opaque: 'b3BhcXVl', calls: [chat.call({ image: png() }), chat.call({ result: { ok: true } }), chat.call({ approval: 'granted' })] });
  chat.answer();
  chat.user(chat.text(), { image: png() });
  const { history, model } = chat;
  assert.deepEqual([...violations(format, history, { model, history }), ...(await sdkViolations(format, history))], []);
});

eachFormat('each strict template takes a tool run, and refuses roles out of turn', (format) => {
  const found = (chat) => ['gemma', 'mistral'].map((template) => codes(violations(format, chat.history, { template })).join());
  const chat = started(format);
  chat.step({ calls: [chat.call(), chat.call()] });
  chat.answer();
  chat.user();
  assert.deepEqual(found(chat), ['', '']);
  const { history } = chat;
  chat.user();
  assert.deepEqual(found(chat), ['alternation', 'alternation']);
  assert.deepEqual(codes(violations(format, chat.history, { history })), ['alternation'], 'a history that alternates binds the request');

  const interrupted = started(format);
  interrupted.user();
  assert.deepEqual(found(interrupted), ['alternation', 'alternation']);
});

eachFormat("Claude's limit on images is lower once one is large", (format) => {
  const found = (side) => {
    const chat = new Conversation(format);
    for (let count = 0; count < 21; count++) chat.user(chat.text(), { image: png(side, 10) });
    return codes(violations(format, chat.history, { model: 'claude-sonnet-4-6' }));
  };
  assert.deepEqual([found(2000), found(2001)], [[], ['image_count']]);
});

eachFormat('an unanswered call is allowed only at the end, and only when asked', async (format) => {
  const chat = started(format);
  chat.step({ calls: [chat.call({ result: undefined })] });
  assert.deepEqual(violations(format, chat.history, { allowPending: true }), []);
  assert.deepEqual(codes(violations(format, chat.history)), ['unanswered_call']);
  chat.user();
  assert.deepEqual(codes(violations(format, chat.history, { allowPending: true })), ['unanswered_call']);
  if (format.startsWith('ai-sdk')) assert.deepEqual(codes(await sdkViolations(format, chat.history)), ['missing-tool-result']);
});

each(formatsExcept('ai-sdk-ui'), 'a result with no call is found', (format) => {
  const chat = started(format);
  chat.orphan();
  assert.deepEqual(codes(violations(format, chat.history)), ['orphan_result']);
});

const marker = (ttl) => ({ cache_control: { type: 'ephemeral', ttl } });
const text = (value, fields) => ({ type: 'text', text: value, ...fields });
const BREAKPOINT = { prompt_cache_breakpoint: { mode: 'explicit' } };
const SDK_MARKER = { anthropic: { cacheControl: { type: 'ephemeral' } } };
const SYSTEM = { role: 'system', content: 'Be brief.' };

/** For each format: the code to expect, what to do to the history of `started`, and the rest of the request. */
const DAMAGE = {
  'openai-chat': [
    ['empty_request', (h) => h.splice(0)],
    ['bad_role', (h) => (h[0].role = 'robot')],
    ['empty_content', (h) => h.push({ role: 'assistant', content: null })],
    ['empty_calls', (h) => h.push({ role: 'assistant', content: 'Hi.', tool_calls: [] })],
    ['duplicate_call', (h) => h[1].tool_calls.push(h[1].tool_calls[0])],
    ['misplaced_part', (h) => (h[2].content = [{ type: 'image_url' }])],
    ['missing_reasoning', () => {}, { model: 'deepseek-flash', tools: [{}] }],
    ['marker_unsupported', (h) => (h[0].content = [text('Hi.', BREAKPOINT)]), { model: 'gpt-5.4' }],
    ['marker_unsupported', (h) => (h[0].content = [text('Hi.', marker())]), { model: 'gpt-6-luna' }],
    ['marker_count', (h) => (h[0].content = Array(5).fill(text('Hi.', marker())))],
  ],
  'openai-responses': [
    ['lone_reasoning', (h) => h.splice(2, 3, { role: 'user', content: 'Hi.' })],
    ['missing_reasoning', (h) => h.splice(1, 1)],
    ['duplicate_item', (h) => h.push(h[2])],
    ['bad_output', (h) => (h[4].output = { ok: true })],
    ['misplaced_part', (h) => (h[0].content = [text('Hi.')])],
    ['orphan_approval', (h) => h.push({ type: 'mcp_approval_response', approval_request_id: 'gone' })],
    ['misplaced_compaction', (h) => h.unshift({ type: 'compaction_trigger' })],
    ['unmarkable', (h) => Object.assign(h[2].content[0], BREAKPOINT)],
  ],
  anthropic: [
    ['missing_reasoning', (h) => h[1].content.shift(), { model: 'kimi-k3' }],
    ['bad_start', (h) => h.shift()],
    ['prefill', (h) => h.push({ role: 'assistant', content: 'Well' }), { model: 'claude-sonnet-4-6' }],
    ['empty_text', (h) => (h[0].content = ' ')],
    ['empty_content', (h) => (h[0].content = [])],
    ['text_before_result', (h) => h.splice(2, 0, { role: 'user', content: 'A note.' })],
    ['orphan_result', (h) => h[2].content.push(h[2].content[0])],
    ['orphan_result', (h) => h[1].content.push({ type: 'web_search_tool_result', tool_use_id: 'gone' })],
    ['duplicate_call', (h) => h.push(h[1], h[2])],
    ['unsigned_thinking', (h) => delete h[1].content[0].signature],
    ['system_position', (h) => h.push(SYSTEM, h[0])],
    ['system_position', (h) => h.push(SYSTEM), { model: 'claude-sonnet-5' }],
    ['misplaced_compaction', (h) => h[1].content.unshift({ type: 'compaction', signature: 'c2ln' })],
    ['unmarkable', (h) => Object.assign(h[1].content[0], marker())],
    ['marker_count', (h) => Object.assign(h[2].content[0], marker()), { tools: [marker(), marker()], system: [marker(), marker()] }],
    ['marker_order', (h) => Object.assign(h[2].content[0], marker('1h')), { system: [marker()] }],
    ['marker_shape', (h) => Object.assign(h[2].content[0], marker('30m'))],
  ],
  gemini: [
    ['call_position', (h) => h.splice(1, 0, { role: 'model', parts: [{ text: 'A summary.' }] })],
    ['empty_content', (h) => (h[0].parts = [])],
    ['bad_output', (h) => (h[2].parts[0].functionResponse.response = 'cut')],
    ['orphan_result', (h) => (h[2].parts[0].functionResponse.name = 'other')],
    ['text_beside_result', (h) => h[2].parts.push({ text: 'A note.' })],
    ['missing_signature', (h) => delete h[1].parts.at(-1).thoughtSignature, { model: 'gemini-3.8-flash' }],
    ['prefill', (h) => h.push({ role: 'model', parts: [{ text: 'Well' }] }), { model: 'gemini-3.8-flash' }],
  ],
  'ai-sdk': [
    ['marker_shape', (h) => (h[0].providerOptions = { bedrock: { cachePoint: { type: 'ephemeral' } } })],
    ['bad_output', (h) => (h[2].content[0].output = { type: 'text', value: {} })],
    ['misplaced_part', (h) => h[2].content.push(text('A note.'))],
    ['orphan_approval', (h) => h[2].content.push({ type: 'tool-approval-response', approvalId: 'gone' })],
    ['unmarkable', (h) => (h[1].content[0].providerOptions = SDK_MARKER)],
    ['marker_count', (h) => h.push(...Array.from({ length: 5 }, () => ({ ...h[0], providerOptions: SDK_MARKER })))],
  ],
  'ai-sdk-ui': [
    ['bad_id', (h) => h.push(h[0])],
    ['empty_content', (h) => (h[1].parts = [])],
    ['marker_count', (h) => (h[1].parts.at(-1).callProviderMetadata = SDK_MARKER), { system: Array.from({ length: 3 }, () => ({ providerOptions: SDK_MARKER })) }],
  ],
};

for (const [format, rows] of Object.entries(DAMAGE)) {
  for (const [code, damage, request] of rows) {
    test(`${code} is found (${format})`, () => {
      const { history } = started(format);
      const messages = structuredClone(history);
      damage(messages);
      assert.deepEqual(codes(violations(format, messages, { history, ...request })), [code]);
    });
  }
}
