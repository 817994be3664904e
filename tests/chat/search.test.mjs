import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eachFormat } from '../support/promises/each.mjs';
import { chatSession, condense, ramble, say } from './talk.mjs';

const [FIRST, SECOND] = ['The Lighthouse keeper is called Ingeborg.', 'We painted the Lighthouse door vermilion.'];

async function searchable(format) {
  const session = chatSession(format);
  for (const said of [FIRST, SECOND, '合鍵は植木鉢の下にあります。']) say(ramble(session, 10), said);
  await condense(session);
  const { compactor, chat } = session;
  return { session, recall: (query) => compactor.recall(chat.history, query), tool: (query) => compactor.runTool('recall_context', { query }, chat.history) };
}

eachFormat('keywords find a passage in any case, form and order, with a reference to its message', async (format) => {
  const { recall, tool } = await searchable(format);
  for (const search of [recall, tool]) {
    for (const query of ['VERMILION', 'doors painting', 'What colour did we paint the lighthouse?']) {
      const [, ref] = new RegExp(`<ctx:user (m\\w+)> ${SECOND}`).exec(search(query)) ?? assert.fail(`${query}: ${search(query)}`);
      assert.equal(search(ref), SECOND);
    }
    assert.match(search('合鍵 植木鉢'), /合鍵は植木鉢の下/);
  }
});

test('exact text gives its message, and the tool adds earlier uses', async () => {
  const { recall, tool } = await searchable();
  assert.equal(recall('Lighthouse'), SECOND);
  assert.equal(tool('keeper is called'), FIRST);
  assert.ok(tool('Lighthouse').startsWith(SECOND) && tool('Lighthouse').includes(FIRST));
});

test('what was never said is not found', async () => {
  const { recall, tool } = await searchable();
  for (const query of ['zeppelin', 'zeppelin hangar mooring door', 'm9999zz', '?!', ' ']) assert.equal(recall(query), undefined, query);
  assert.match(tool('zeppelin'), /^Nothing/);
});

eachFormat('a search finds neither an earlier search nor the question that prompted it', async (format) => {
  const { session, tool } = await searchable(format);
  session.chat.user('Who is ingeborg again?');
  session.chat.step({ calls: [session.chat.call({ name: 'recall_context', input: { query: 'ingeborg zeppelin' }, result: 'No zeppelin.' })] });
  assert.ok(tool('ingeborg').includes(FIRST));
  assert.match(tool('zeppelin'), /^Nothing/);
});
