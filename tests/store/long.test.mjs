import assert from 'node:assert/strict';
import { test } from 'node:test';
import { longConversation } from './long/run.mjs';

test('the Durable Object example goes on with a history that is larger than its heap', async (t) => {
  const { messages, bytes, state, wasm, summaries } = await longConversation({ turns: 3500, sent: 25 });
  t.diagnostic(`${bytes} bytes of messages, ${state} of state and ${wasm} of WebAssembly memory`);
  assert.ok(messages === 7000 && bytes > 64 * 2 ** 20);
  assert.ok(summaries > 0 && state < 512 * 1024);
  assert.ok(wasm > 0 && wasm < 64e6);
});
