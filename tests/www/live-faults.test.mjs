// The live tab against endpoints whose replies are cut off, hang, fail or take an unusual shape.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { KEY, openChat, say, startEndpoint, write } from './live-chat.mjs';
import { MARKUP, isInjected, useSite } from './site.mjs';

const visit = await useSite();

const delta = (content) => ({ choices: [{ delta: { content } }] });
const finish = (finish_reason) => ({ choices: [{ delta: {}, finish_reason }] });
const sse = (events) => events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
const staysOpen = (...events) => (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).write(sse(events));
const streams = (...events) => (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(sse(events));
const answers = (status, body) => (response) => response.writeHead(status, { 'content-type': 'application/json' }).end(typeof body === 'string' ? body : JSON.stringify(body));
const whole = (text) => streams(delta(text), finish('stop'), '[DONE]');

/** A chat whose endpoint does as `script.answer(response, body)` says. `script` also has the latest `body` and `response`. */
async function scriptedChat(t) {
  const script = {};
  const { url, keys } = await startEndpoint(t, async (request, response) => {
    Object.assign(script, { body: await json(request), response });
    script.answer(response, script.body);
  });
  const { page } = await openChat(t, visit, url);
  await page.fill('#system-prompt', '');
  return { page, script, url, keys };
}

const lastReply = (page) => page.locator('.bubble.assistant').last().textContent();
const lastExchange = (page) => page.locator('.exchange').last().innerText();
const sent = ({ body }) => body.messages.map(({ content }) => content);

test('a reply that is cut off stays, says why, and is never passed off as whole', async (t) => {
  const { page, script } = await scriptedChat(t);
  const cases = [
    [streams(delta('Half')), /ended before the reply did/],
    [streams(delta('Half'), finish('length'), '[DONE]'), /length limit/],
    [streams(delta('Half'), finish('content_filter'), '[DONE]'), /content filter/],
    [streams(delta('Half'), finish('error'), '[DONE]'), /failed while writing/],
    [streams(delta('Half'), finish('out_of_memory'), '[DONE]'), /out_of_memory/],
    [streams(delta('Half'), { error: { message: 'The GPU fell over.' } }), /The GPU fell over/],
    [streams(delta('Half'), '{"choices":[{"del'), /broke off/],
    [answers(200, { choices: [{ message: { content: 'Half' }, finish_reason: 'length' }] }), /length limit/],
  ];
  for (const [answer, cause] of cases) {
    script.answer = answer;
    await say(page, 'Go on');
    assert.equal(await lastReply(page), 'Half');
    assert.match(await lastExchange(page), /This reply was cut off/);
    assert.match(await lastExchange(page), cause);
  }
  assert.match(sent(script)[1], /^Half\s+\[.*cut off/);

  const asked = sent(script);
  script.answer = whole('All of it.');
  await page.getByRole('button', { name: 'Try again' }).click();
  await page.waitForSelector('.exchange[aria-busy=false] :text("All of it.")');
  assert.deepEqual(sent(script), asked);
  assert.equal(await page.locator('.bubble.user').count(), cases.length);
  assert.doesNotMatch(await lastExchange(page), /cut off/);
});

test('a dropped socket keeps what came and names the cause', async (t) => {
  const { page, script } = await scriptedChat(t);
  script.answer = staysOpen(delta('Half'));
  await write(page, 'Hello');
  await page.waitForSelector('.bubble:text("Half")');
  script.response.destroy();
  await page.waitForSelector('#send:enabled');
  assert.match(await lastExchange(page), /Half[^]*cut off.*connection to the endpoint was lost/);
});

test('an endpoint that hangs gets a notice, and Stop keeps what came', async (t) => {
  const { page, script } = await scriptedChat(t);
  await page.clock.install();
  script.answer = () => {};
  await write(page, 'Anyone there?');
  await page.clock.fastForward(20_000);
  assert.match(await lastExchange(page), /Nothing has come/);
  await page.click('#stop');
  await page.waitForSelector('#send:enabled');
  assert.equal(await page.inputValue('#draft'), 'Anyone there?');
  assert.equal(await page.locator('.exchange').count(), 0);

  script.answer = staysOpen(delta('Half'));
  await write(page, 'Hello');
  await page.waitForSelector('.bubble:text("Half")');
  await page.clock.fastForward(20_000);
  assert.match(await lastExchange(page), /Nothing has come/);
  await Promise.all([once(script.response, 'close'), page.click('#stop')]);
  await page.waitForSelector('#send:enabled');
  assert.match(await lastExchange(page), /Half\s+This reply was cut off. You stopped it.\s+Try again$/);
});

test('a whole reply is taken whatever its shape', async (t) => {
  const { page, script } = await scriptedChat(t);
  const parts = [{ type: 'thinking', thinking: 'Hmm.' }, { type: 'text', text: 'Fi' }, { type: 'text', text: 'ne.' }];
  const cases = [
    staysOpen(delta('Fine.'), finish('stop'), '[DONE]'),
    streams(delta('Fine.'), '[DONE]'),
    streams({ type: 'ping' }, delta('Fine.'), finish('stop')),
    streams(delta(parts), finish('stop'), '[DONE]'),
    streams(delta('Fine.'), finish('stop'), { choices: [], usage: {} }, '[DONE]'),
    streams(delta('Fine.'), finish('stop'), { choices: [], usage: { prompt_tokens: null, cost: 0.1 } }, '[DONE]'),
    answers(200, { choices: [{ message: { content: parts } }], usage: 'none' }),
  ];
  await page.fill('#chat-model', 'home-made-7b');
  for (script.answer of cases) await say(page, 'Hello');
  assert.deepEqual(await page.locator('.bubble.assistant').allTextContents(), cases.map(() => 'Fine.'));
  assert.equal(await page.locator('.cut-off').count(), 0);
});

test('each kind of failure gets a message that names the cause, without the key', async (t) => {
  const { page, script, keys } = await scriptedChat(t);
  const cases = [
    [answers(401, { error: { message: `Wrong key ${KEY}` } }), /401: Wrong key \[your key\]$/],
    [answers(401, `{"hint":"${KEY.replace('-', '\\u002d')}"}`), /401: .*\[your key\]/],
    [answers(400, [{ error: { message: 'No such model.' } }]), /400: No such model\.$/],
    [answers(502, ''), /answered 502\.$/],
    [(response) => response.writeHead(200, { 'content-type': 'text/html' }).end(MARKUP), /did not send a chat completion/],
    [(response) => response.writeHead(307, { location: '/elsewhere' }).end(), /Could not reach.*redirect/],
    [answers(200, { choices: [] }), /no text/],
    [answers(200, { error: 'Out of credit.' }), /Out of credit/],
    [answers(200, { object: 'error', message: 'Still loading.' }), /Still loading/],
    [streams({ choices: [{ delta: {}, finish_reason: 'error', error: { message: 'Upstream is down.' } }] }), /Upstream is down/],
    [streams({ choices: [{ delta: { refusal: 'Not that.' } }] }, finish('stop'), '[DONE]'), /refused: Not that/],
    [streams({ choices: [{ delta: { reasoning_content: 'Hmm.' } }] }, finish('length'), '[DONE]'), /length limit/],
  ];
  for (const [answer, cause] of cases) {
    script.answer = answer;
    await say(page, 'Hello');
    assert.match(await page.innerText('#live-error'), cause);
  }
  assert.equal(keys.length, cases.length);
  assert.equal(await isInjected(page), false);
});

test('an overflow that compacting cannot cure is told in the endpoint\'s words, and the chat goes on', async (t) => {
  const { page, script } = await scriptedChat(t);
  script.answer = answers(400, { error: { code: 'context_length_exceeded', message: 'The context is too long for this model.' } });
  await say(page, 'Hello');
  assert.match(await page.innerText('#live-error'), /400: The context is too long for this model/);
  script.answer = whole('Fine.');
  await say(page, 'Hello, and here is a rather longer message than the one that was refused.');
  assert.equal(await lastReply(page), 'Fine.');
});

test('a refused callback is reported without the key', async (t) => {
  const { page, script } = await scriptedChat(t);
  const reply = Array.from({ length: 60 }, (_, point) => `Point ${point} is worth making.`).join(' ');
  script.answer = (response, { stream }) => (stream ? whole(reply) : answers(401, { error: { message: `Wrong key ${KEY}` } }))(response);
  await page.selectOption('#live-policy', 'threshold');
  for (let turn = 1; turn <= 7; turn++) await say(page, `Question ${turn}?`);
  await page.check('#force');
  await say(page, 'And in short?');
  assert.match(await page.innerText('#live-decision'), /Wrong key \[your key\]/);
  assert.ok(!(await page.content()).includes(KEY));
});

test('spaces around the address are ignored, and a one-letter key leaves errors readable', async (t) => {
  const { page, script, url } = await scriptedChat(t);
  script.answer = answers(404, { error: 'The model was never seen here.' });
  await page.fill('#base-url', '');
  await page.locator('#base-url').pressSequentially(` ${url}/v1 `);
  await page.fill('#api-key', 'e');
  await say(page, 'Hello');
  assert.match(await page.innerText('#live-error'), /404: The model was never seen here\.$/);
});
