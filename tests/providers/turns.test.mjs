// Gemma's and Mistral's chat templates refuse a request whose roles do not take turns.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { Conversation } from '../support/conversations.mjs';
import { eachFormat } from '../support/promises/each.mjs';
import { violations } from '../support/validity.mjs';

const FACT = 'The east valve stays shut';

const RUNS = {
  chat(chat) {
    chat.answer(chat.text(6));
    chat.user(chat.text(4));
  },
  'tool run': (chat) => chat.step(),
  'chat with tools'(chat) {
    chat.step({ calls: [chat.call(), chat.call()] });
    chat.answer();
    chat.user();
  },
};

for (const [kind, addTurn] of Object.entries(RUNS)) {
  eachFormat(`a ${kind} alternates through compactions, facts and pins`, async (format) => {
    for (const policy of ['auto', 'structured', 'threshold', 'sliding-window']) {
      const chat = new Conversation(format, { model: 'local' });
      const pinned = chat.tag();
      const compactor = createCompactor({ format, policy, maxTokens: 5000, pin: (message) => message.role === 'user' && JSON.stringify(message).includes(pinned) });
      chat.user();
      for (let turn = 0; turn < 45; turn++) {
        if (turn === 1 || turn === 30) compactor.remember(`${FACT} ${turn}`);
        const { messages } = await compactor.compact(chat.history);
        for (const template of ['gemma', 'mistral']) assert.deepEqual(violations(format, messages, { template }), [], `${policy}, turn ${turn}`);
        if (turn === 4) {
          chat.answer();
          chat.user(pinned);
        }
        addTurn(chat);
      }
      assert.ok(compactor.metrics().compactionCount > 0);
    }
  });
}

async function addedReplies(model, fields) {
  const chat = new Conversation('openai-chat');
  chat.user();
  for (let turn = 0; turn < 20; turn++) chat.step();
  const history = chat.history.map((message) => (message.role === 'assistant' ? { ...message, ...fields } : message));
  const { messages } = await createCompactor({ format: 'openai-chat', model, maxTokens: 4000 }).compact(history);
  const added = messages.filter((message) => message.role === 'assistant' && !message.tool_calls);
  assert.ok(added.length > 0);
  return added;
}

test("a reply of ours has a reasoning field where the model's own do, and nowhere else", async () => {
  for (const model of ['deepseek-flash', undefined]) {
    for (const reply of await addedReplies(model, { reasoning_content: 'Next file.' })) assert.equal(reply.reasoning_content, '');
  }
  for (const reply of await addedReplies('mistral-small-latest', {})) assert.deepEqual(Object.keys(reply).toSorted(), ['content', 'role']);
});
