// The demo's Live tab against a real llama-server, whose context is far smaller than the tab's ceiling.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openChat, say, write } from '../www/live-chat.mjs';
import { useSite } from '../www/site.mjs';
import { startLlamaServer } from './llama-server.mjs';

const visit = await useSite();
const MOST_TURNS = 10;

const stockList = (shelf) => Array.from({ length: 16 }, (_, box) => `Box ${box} on shelf ${shelf} holds ${box * 7 + shelf} jars.`).join(' ');

test('the live tab chats with llama-server, stops it, and outgrows its context', async (t) => {
  const server = await startLlamaServer({ contextTokens: 1536 });
  t.after(server.close);
  const { page } = await openChat(t, visit, server.url);
  for (const field of ['#chat-model', '#callback-model']) await page.fill(field, server.model);
  // This policy calls no model, which keeps the test short.
  await page.selectOption('#live-policy', 'sliding-window');
  // A model this small may ramble until its context is full.
  let limits = { max_tokens: 400, ignore_eos: true };
  await page.route('**/chat/completions', (route) => route.continue({ postData: { ...route.request().postDataJSON(), ...limits } }));

  await write(page, 'Tell me a long story.');
  await page.waitForSelector('.bubble.assistant:not(:empty)');
  await page.click('#stop');
  await page.waitForSelector('#send:enabled');
  assert.match(await page.innerText('#chat-log'), /You stopped it/);

  limits = { max_tokens: 12, ignore_eos: true };
  await say(page, 'Go on.');
  assert.match(await page.locator('.exchange').last().innerText(), /cut off.*length limit/);

  const hasOverflowed = async () => /sent again with less.*context size/.test(await page.innerText('#chat-log'));
  for (let turn = 1; turn <= MOST_TURNS && !(await hasOverflowed()); turn++) {
    await say(page, `${stockList(turn)} Is that a lot?`);
    assert.equal(await page.textContent('#live-error'), '');
  }
  assert.ok(await hasOverflowed());
  assert.notEqual((await page.locator('.bubble.assistant').last().textContent()).trim(), '');
  assert.match(await page.textContent('#live-figures'), /Compactions[1-9].*Cache hits[1-9]/);
});
