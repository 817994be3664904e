import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SUMMARY, isCallback, isClassify, isSummary } from '../support/provider/synthetic-model.mjs';
import { KEY, chatWithProvider, say } from './live-chat.mjs';
import { ASIDE, atLength, withAside } from './replies.mjs';
import { MARKUP, isInjected, numberIn, storedBy, useSite } from './site.mjs';

const visit = await useSite();

const contents = ({ body }) => body.messages.map(({ content }) => content);

test('a chat compacts through real callbacks, and its key goes only to the endpoint', async (t) => {
  const { page, requests, provider, endpoint } = await chatWithProvider(t, visit, { reply: atLength });
  await page.selectOption('#live-policy', 'threshold');
  await page.fill('#live-threshold', '3000');
  for (let turn = 1; turn <= 15 && !provider.requests.some(isSummary); turn++) await say(page, `Question ${turn}?`);

  assert.deepEqual(provider.refused, []);
  assert.ok(provider.requests.some(isClassify) && provider.requests.some(isSummary));
  const sent = provider.requests.at(-1);
  assert.ok(sent.text.includes(SUMMARY) && sent.text.includes('Question 1?'));
  assert.match(await page.innerText('#chat-log'), /classify said “resolved”[^]*summarize wrote[^]*Compacted from/);
  assert.equal(await page.locator('#live-prompt .row').count(), sent.body.messages.length);
  assert.ok((await page.textContent('#live-prompt .message')).includes(SUMMARY));
  assert.match(await page.textContent('#live-figures'), /Compactions1/);

  assert.deepEqual(new Set(endpoint.keys), new Set([`Bearer ${KEY}`]));
  assert.deepEqual(new Set(requests.map((request) => request.url())), new Set([`${endpoint.url}/v1/chat/completions`]));
  assert.deepEqual(await storedBy(page), []);
  assert.ok(!`${page.url()} ${await page.content()}`.includes(KEY));
  await page.reload();
  assert.equal(await page.inputValue('#api-key'), '');
});

test('a request that the provider finds too long is compacted and sent again', async (t) => {
  let isFull = false;
  const reply = (request) => (isFull && !isCallback(request) && provider.overflows.length === 0 ? { overflow: true } : atLength(request));
  const { page, provider } = await chatWithProvider(t, visit, { reply });
  for (let turn = 1; turn <= 5; turn++) await say(page, `Question ${turn}?`);
  isFull = true;
  await say(page, 'One more?');
  assert.ok(await page.isHidden('#live-error'));
  assert.match(await page.innerText('#chat-log'), /sent again with less.*maximum context length/);
  assert.equal(contents(provider.requests.at(-1)).at(-1), 'One more?');
  assert.ok(provider.requests.at(-1).tokens < provider.overflows[0].tokens);
});

test('replies stream in as text, and a failed message leaves the history as it was', async (t) => {
  const replies = [{ text: MARKUP }, { status: 500 }, { text: 'Fine.' }, { text: 'Hello.' }];
  const { page, provider } = await chatWithProvider(t, visit, { reply: () => replies.shift() });
  await page.fill('#system-prompt', '');
  await say(page, MARKUP);
  assert.deepEqual(await page.locator('.bubble').allTextContents(), [MARKUP, MARKUP]);

  await say(page, 'Failed');
  assert.match(await page.innerText('#live-error'), /answered 500/);
  assert.equal(await page.inputValue('#draft'), 'Failed');
  await say(page, 'Again');
  assert.deepEqual(contents(provider.requests.at(-1)), [MARKUP, MARKUP, 'Again']);
  assert.equal(await isInjected(page), false);

  await page.click('#new-chat');
  await say(page, 'Fresh');
  assert.deepEqual(contents(provider.requests.at(-1)), ['Fresh']);
});

test('a summary that was bought for a send that failed is used for the next try, and counted once', async (t) => {
  let isDown = false;
  const { page, provider } = await chatWithProvider(t, visit, { reply: (request) => (isDown && !isCallback(request) ? { status: 503 } : atLength(request)) });
  await page.selectOption('#live-policy', 'threshold');
  for (let turn = 1; turn <= 7; turn++) await say(page, `Question ${turn}?`);
  await page.check('#force');
  for (isDown of [true, true, false]) await say(page, 'And in short?');
  assert.equal(provider.requests.filter(isSummary).length, 1);
  assert.ok(provider.requests.at(-1).text.includes(SUMMARY));
  assert.match(await page.textContent('#live-figures'), /Compactions1\D/);
  assert.equal(await page.locator('.event:has-text("Compacted from")').count(), 1);
});

test('with the defaults, 30 turns seldom compact and cost about what no compaction would at most', async (t) => {
  const { page } = await chatWithProvider(t, visit, { reply: atLength });
  for (let turn = 1; turn <= 30; turn++) await say(page, `Question ${turn}?`);
  const [compactions, , bill, uncompacted] = (await page.locator('#live-figures dd').allTextContents()).map(numberIn);
  assert.ok(compactions <= 3, `${compactions} compactions`);
  assert.ok(bill <= uncompacted * 1.15, `$${bill} against $${uncompacted}`);
});

test('a message that had to be shortened says so in the chat', async (t) => {
  const { page } = await chatWithProvider(t, visit, { reply: atLength });
  await page.fill('#live-ceiling', '2000');
  await say(page, 'Hello');
  await say(page, Array.from({ length: 900 }, (_, line) => `Clause ${line} of the lease.`).join('\n'));
  assert.match(await page.innerText('#chat-log'), /sent only part of it/);
});

test('what is brought back for a question is told in the chat and shown in the prompt', async (t) => {
  const { page } = await chatWithProvider(t, visit, { reply: withAside });
  await page.fill('#live-ceiling', '6000');
  for (const text of ['Hello.', 'Tell me about the cellar.', ...Array.from({ length: 14 }, (_, turn) => `Question ${turn}?`)]) await say(page, text);
  await say(page, 'Where did you say that the stopcock is?');
  assert.match(await page.locator('.exchange').last().innerText(), /Brought back/);
  assert.ok((await page.textContent('#live-prompt .message')).includes(ASIDE));
});
