// What must reach the other side exactly as it was written.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { compactingFetch } from 'context-compactor/fetch';
import { chat } from './histories.mjs';

const ORIGIN = 'http://127.0.0.1';
const CHAT = '/v1/chat/completions';
const spaced = (value) => JSON.stringify(value, null, 1);
const long = { model: 'gpt-5.4-mini', messages: chat(30) };
const responses = { model: 'gpt-5.4-mini', input: chat(30) };

/** No request leaves the process: the upstream notes it, and answers with `respond()`. */
function watched(options, respond = () => Response.json({})) {
  const [sent, passed] = [[], []];
  async function upstream(input, init) {
    const request = new Request(input, init);
    sent.push({ url: request.url, headers: request.headers, body: Buffer.from(await request.arrayBuffer()) });
    return respond();
  }
  const fetch = compactingFetch({ maxTokens: 4_000, summaryModel: false, fetch: upstream, onPassThrough: (event) => passed.push(event), ...options });
  return { sent, passed, fetch, post: (path, body, headers) => fetch(ORIGIN + path, { method: 'POST', body, headers, duplex: 'half' }) };
}

const PASSING = {
  'another route': ['route', '/v1/messages/count_tokens', spaced(long)],
  'a body that is not JSON': ['body', CHAT, '{ "messages": ['],
  'a body that is not UTF-8': ['body', CHAT, Buffer.from([0xff, 0xfe, 0x7b, 0])],
  'an encoding that the host lacks': ['body', CHAT, Buffer.from('packed'), { headers: { 'content-encoding': 'unheard-of' } }],
  'a signed request': ['signed', CHAT, spaced(long), { headers: { authorization: 'AWS4-HMAC-SHA256 Credential=synthetic' } }],
  '`previous_response_id`': ['provider_history', '/v1/responses', spaced({ ...responses, previous_response_id: 'resp_1' })],
  'a compaction trigger': ['provider_compaction', '/v1/responses', spaced({ ...responses, input: [...chat(30), { type: 'compaction_trigger' }] })],
  "Anthropic's own compaction": ['provider_compaction', '/v1/messages', spaced({ ...long, context_management: { edits: [{ type: 'compact_20260112' }] } })],
  'an unknown model with no ceiling': ['unknown_model', CHAT, spaced({ ...long, model: 'home-made' }), { options: { maxTokens: undefined } }],
  'a history that we cannot read': ['failure', CHAT, spaced({ ...long, messages: [...chat(30), { role: 'narrator' }, null] })],
  'a request that cannot fit': ['failure', CHAT, spaced({ ...long, messages: [{ role: 'system', content: 'Many rules. '.repeat(5_000) }, ...chat(1)] })],
  'a store that fails': ['failure', CHAT, spaced(long), { options: { store: { get: () => Promise.reject(new Error('Down')), set() {} } } }],
};

for (const [what, [reason, path, body, { headers, options } = {}]] of Object.entries(PASSING)) {
  test(`${what} goes through byte for byte, and is reported`, async () => {
    const { sent, passed, post, fetch } = watched(options);
    await post(`${path}?key=private`, body, headers);
    await post(path, new Response(body).body, headers);
    await fetch(new Request(ORIGIN + path, { method: 'POST', body, headers }));
    assert.deepEqual(sent.map((request) => request.body), Array(3).fill(Buffer.from(body)));
    assert.deepEqual(passed.map((event) => [event.reason, event.path]), Array.from({ length: 3 }, () => [reason, path]));
  });
}

test('a request with nothing to change, and any in a dry run, keeps its bytes', async () => {
  const short = watched();
  await short.post(CHAT, spaced({ ...long, messages: chat(1) }));
  assert.equal(String(short.sent[0].body), spaced({ ...long, messages: chat(1) }));

  const outcomes = [];
  const dry = watched({ dryRun: true, summaryModel: undefined, onOutcome: (outcome) => outcomes.push(outcome) });
  await (await dry.post(CHAT, spaced(long))).text();
  assert.deepEqual(dry.sent.map(({ body }) => String(body)), [spaced(long)]);
  assert.ok(outcomes[0].compactedBytes < outcomes[0].bytes);
});

test('a compacted request keeps the bytes of its other fields, and of the messages that stay', async () => {
  const [head, last] = ['{ "seed": 9007199254740993, "logit_bias": { "50": 1.0, "7": -1 }, "model": "gpt-5.4-mini", "messages": [', '{"role": "user", "content": "caf\\u00e9 \\ud83d"}'];
  const body = `${head}${JSON.stringify(chat(30).slice(0, -1)).slice(1, -1)},${last}] }`;
  const { sent, passed, post, fetch } = watched();
  await post(CHAT, body, { 'content-length': String(body.length), 'x-compactor-conversation': 'a' });
  await post(CHAT, gzipSync(body), { 'content-encoding': 'gzip' });
  await fetch(new Request(ORIGIN + CHAT, { method: 'POST', body }));
  assert.deepEqual(passed, []);
  for (const { body: bytes, headers } of sent) {
    assert.ok(bytes.length < body.length && String(bytes).startsWith(head) && String(bytes).endsWith(`${last}] }`));
    assert.deepEqual(['content-length', 'content-encoding', 'x-compactor-conversation'].filter((name) => headers.has(name)), []);
  }
});

test('a reply is passed on chunk by chunk, and a client that leaves cancels it', async () => {
  let output, cancelled;
  const upstream = new ReadableStream({ start: (controller) => (output = controller), cancel: (reason) => (cancelled = reason) });
  const response = await watched({}, () => new Response(upstream, { status: 201, headers: { 'x-request-id': 'r1' } })).post(CHAT, spaced(long));
  assert.deepEqual([response.status, response.headers.get('x-request-id')], [201, 'r1']);
  const reader = response.body.getReader();
  for (const chunk of [Buffer.from('data: {"choi'), Buffer.from([0xe2, 0x82]), Buffer.from([0xff])]) {
    output.enqueue(chunk);
    assert.equal((await reader.read()).value, chunk);
  }
  await reader.cancel('Enough');
  assert.equal(cancelled, 'Enough');
});

test("the provider's errors arrive as they are, and so does an overflow that nothing can cure", async () => {
  for (const [status, text] of [[429, '{ "error": "Slow down" }'], [400, '<html>No</html>'], [400, '{"error":{"message":"prompt is too long: 9 tokens \\u003e 8 maximum"}}']]) {
    const { post, sent } = watched({}, () => new Response(text, { status, headers: { 'retry-after': '3' } }));
    const response = await post(CHAT, spaced({ ...long, messages: chat(0) }));
    assert.deepEqual([response.status, await response.text(), response.headers.get('retry-after'), sent.length], [status, text, '3', 1]);
  }
});
