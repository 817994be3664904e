import assert from 'node:assert/strict';
import { request as forward } from 'node:http';
import { test } from 'node:test';
import { listen } from '../support/listen.mjs';
import { startProvider } from '../support/provider.mjs';
import { SUMMARY, isCallback, isClassify, isSummary, syntheticModel } from '../support/provider/synthetic-model.mjs';
import { MARKUP, isInjected, storedBy, useSite } from './site.mjs';

const visit = await useSite();
const KEY = 'synthetic-key-5f1c';
const CORS = { 'access-control-allow-origin': '*', 'access-control-allow-headers': 'authorization, content-type' };

/** A loopback endpoint that a page may call. `keys` collects each request's authorization. */
async function startEndpoint(t, handler) {
  const keys = [];
  const { url, close } = await listen((request, response) => {
    response.setHeaders(new Headers(CORS));
    if (request.method === 'OPTIONS') return response.end();
    keys.push(request.headers.authorization);
    handler(request, response);
  });
  t.after(close);
  return { url, keys };
}

async function openChat(t, url) {
  const { page, requests } = await visit({}, '#/live');
  t.after(() => page.close());
  await page.waitForSelector('#send:enabled');
  const fields = { '#base-url': `${url}/v1`, '#api-key': KEY, '#chat-model': 'gpt-5.4-mini', '#callback-model': 'gpt-5.6-luna' };
  for (const [field, value] of Object.entries(fields)) await page.fill(field, value);
  requests.length = 0;
  return { page, requests };
}

async function chatWithProvider(t, options) {
  const provider = await startProvider(options);
  t.after(provider.close);
  const endpoint = await startEndpoint(t, (request, response) =>
    request.pipe(forward(provider.url + request.url, { method: 'POST' }, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))).on('error', () => response.destroy())));
  return { provider, endpoint, ...(await openChat(t, endpoint.url)) };
}

async function write(page, text) {
  await page.fill('#draft', text);
  await page.press('#draft', 'Enter');
}

async function say(page, text) {
  await write(page, text);
  await page.waitForSelector('#send:enabled');
}

const atLength = (request) => (isCallback(request) ? syntheticModel(request) : { text: syntheticModel(request).text.repeat(4) });
const contents = ({ body }) => body.messages.map(({ content }) => content);

test('a chat compacts through real callbacks, and its key goes only to the endpoint', async (t) => {
  const { page, requests, provider, endpoint } = await chatWithProvider(t, { reply: atLength });
  await page.selectOption('#live-policy', 'threshold');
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
  const { page, provider } = await chatWithProvider(t, { reply });
  await page.fill('#live-threshold', '');
  for (let turn = 1; turn <= 5; turn++) await say(page, `Question ${turn}?`);
  isFull = true;
  await say(page, 'One more?');
  assert.ok(await page.isHidden('#live-error'));
  assert.equal(contents(provider.requests.at(-1)).at(-1), 'One more?');
  assert.ok(provider.requests.at(-1).tokens < provider.overflows[0].tokens);
});

test('replies stream in as text, and a stopped or failed message leaves the history as it was', async (t) => {
  const replies = [{ text: MARKUP }, { text: 'Half a reply', stall: new Promise(() => {}) }, { status: 500 }, { text: 'Fine.' }, { text: 'Hello.' }];
  const { page, provider } = await chatWithProvider(t, { reply: () => replies.shift() });
  await page.fill('#system-prompt', '');
  await say(page, MARKUP);
  assert.deepEqual(await page.locator('.bubble').allTextContents(), [MARKUP, MARKUP]);

  await write(page, 'Stopped');
  await page.waitForSelector('.bubble:text("Half a reply")');
  await page.click('#stop');
  await page.waitForSelector('#send:enabled');
  assert.equal(await page.inputValue('#draft'), 'Stopped');
  await say(page, 'Failed');
  assert.match(await page.innerText('#live-error'), /answered 500/);
  await say(page, 'Again');
  assert.deepEqual(contents(provider.requests.at(-1)), [MARKUP, MARKUP, 'Again']);
  assert.equal(await isInjected(page), false);

  await page.click('#new-chat');
  await say(page, 'Fresh');
  assert.deepEqual(contents(provider.requests.at(-1)), ['Fresh']);
});

test('each kind of bad endpoint gets a message that names the cause, without the key', async (t) => {
  const json = { 'content-type': 'application/json' };
  const cases = [
    [401, json, JSON.stringify({ error: { message: `Wrong key ${KEY}` } }), /401: Wrong key \[your key\]$/],
    [200, { 'content-type': 'text/html' }, MARKUP, /did not send a chat completion/],
    [200, json, '{"choices":[]}', /no text/],
    [307, { location: '/elsewhere' }, '', /Could not reach.*redirect/],
  ];
  let answer;
  const { url, keys } = await startEndpoint(t, (_, response) => response.writeHead(answer[0], answer[1]).end(answer[2]));
  const { page } = await openChat(t, url);
  for (answer of cases) {
    await say(page, 'Hello');
    assert.match(await page.innerText('#live-error'), answer[3]);
  }
  assert.equal(keys.length, cases.length);
  assert.equal(await isInjected(page), false);

  answer = [200, json, JSON.stringify({ choices: [{ message: { content: 'All at once.' } }] })];
  await page.fill('#chat-model', 'home-made-7b');
  await say(page, 'Hello');
  assert.equal(await page.textContent('.bubble.assistant'), 'All at once.');
});
