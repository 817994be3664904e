import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request as forward } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/shell.mjs';
import { agentRequests, providerFor } from '../support/agent-run.mjs';
import { launchBrowser, openPage } from '../support/browser.mjs';
import { listen } from '../support/listen.mjs';
import { SUMMARY, isCallback, isSummary } from '../support/provider/synthetic-model.mjs';
import { startVite } from '../support/vite.mjs';
import { ASIDE, atLength, withAside } from '../www/replies.mjs';

const TURNS = 14;

const sse = (...events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
const textEvent = (text) => sse({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } });
const endEvents = (stop_reason) => sse({ type: 'content_block_stop', index: 0 }, { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 1 } }, { type: 'message_stop' });
const refuses = (status, message) => (response) => response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error: { type: 'api_error', message } }));

/** Writes the first word of a reply, and leaves the stream open. */
function beginReply(response) {
  const message = { id: 'msg_1', type: 'message', role: 'assistant', content: [], usage: { input_tokens: 20, output_tokens: 0 } };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(sse({ type: 'message_start', message }, { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } }) + textEvent('Half'));
  return response;
}

test('the browser chat', async (t) => {
  let reply = atLength;
  const provider = await providerFor(t, { reply: (request) => reply(request) });
  /** Each of these answers one request in the provider's place. */
  const faults = [];
  const front = await listen((request, response) => {
    if (faults.length > 0) return faults.shift()(response);
    request.pipe(forward(provider.url + request.url, { method: 'POST' }, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))));
  });
  Object.assign(process.env, provider.env, { ANTHROPIC_BASE_URL: front.url });
  // The SDK logs each of the provider's failures, which are meant here.
  t.mock.method(console, 'error', () => {});
  const server = await startVite(join(root, 'examples/browser-chat'));
  const browser = await launchBrowser();
  t.after(() => Promise.all([browser.close(), server.close(), front.close()]));
  const { page, errors } = await openPage(browser, server.url, { viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true });

  const button = (name) => page.getByRole('button', { name, exact: true });
  const shown = () => page.locator('li p').allTextContents();
  const lastMessage = () => page.locator('li').last().innerText();
  const sent = () => agentRequests(provider).at(-1);
  const idle = () => page.locator('main[aria-busy=false]').waitFor();
  async function clickForReply(target) {
    await Promise.all([page.waitForResponse('**/api/chat'), target.click()]);
    await idle();
  }
  async function say(text) {
    await page.getByLabel('Message').fill(text);
    await clickForReply(button('Send'));
  }
  /** Sends a message whose reply has only begun, and gives the provider's open response. */
  async function sayAndHold(text) {
    const held = new Promise((resolve) => faults.push((response) => resolve(beginReply(response))));
    await page.getByLabel('Message').fill(text);
    await button('Send').click();
    await page.locator('main[aria-busy=true] li:last-child p:text("Half")').waitFor();
    return held;
  }
  async function newChat(turns = 0) {
    await button('New chat').click();
    for (let turn = 1; turn <= turns; turn++) await say(`Question ${turn}?`);
  }

  await t.test('shows the whole history and sends the compacted one', async () => {
    for (let turn = 1; turn <= TURNS; turn++) await say(`Question ${turn}?`);
    const messages = await shown();
    assert.equal(messages.length, 2 * TURNS);
    assert.match(messages[3], /^A synthetic reply to "Question 2\?"/);
    assert.ok(sent().body.messages.length < 2 * TURNS - 1);
    assert.ok(sent().text.includes(SUMMARY));
    assert.ok(agentRequests(provider).some(({ cached }) => cached > 0), 'markers made in the page reach the provider');
    assert.ok((await page.locator('li[data-fate=condensed]').count()) > 0);
    assert.match(await page.getByRole('status').textContent(), /[1-9]\d* messages condensed/);
  });

  await t.test('has a meter of the request against the threshold and the ceiling', async () => {
    const [tokens, threshold, ceiling] = await page.getByRole('meter').evaluate(({ value, high, max }) => [value, high, max]);
    assert.ok(Math.abs(tokens / sent().tokens - 1) < 0.3, `${tokens} for ${sent().tokens}`);
    assert.ok(threshold > 0 && threshold <= ceiling && tokens < ceiling && ceiling === 6_000);
  });

  await t.test('keeps the chat across a reload, and regenerates from the same request with no new summary', async () => {
    const [count, { body }, messages, status] = [provider.requests.length, sent(), await shown(), await page.getByRole('status').textContent()];
    await page.reload();
    await idle();
    assert.deepEqual([await shown(), await page.getByRole('status').textContent()], [messages, status]);
    await clickForReply(button('Regenerate').last());
    assert.equal(provider.requests.length, count + 1);
    assert.equal(sent().body.messages.length, body.messages.length);
    assert.equal((await shown()).length, 2 * TURNS);
  });

  await t.test('follows a reply as it grows, but leaves a reader who scrolled up', async () => {
    const response = await sayAndHold('More?');
    const grow = async (word) => {
      response.write(textEvent(`${'\nand more'.repeat(20)} ${word}`));
      await page.getByText(word).waitFor();
    };
    await grow('aardvark');
    const [log, last] = [await page.locator('.log').boundingBox(), await page.locator('li').last().boundingBox()];
    assert.ok(last.y + last.height <= log.y + log.height);
    const read = page.locator('li').nth(4);
    await read.scrollIntoViewIfNeeded();
    const { y } = await read.boundingBox();
    await grow('zebra');
    assert.ok(Math.abs((await read.boundingBox()).y - y) < 2);
    response.end(endEvents('end_turn'));
    await idle();
    assert.doesNotMatch(await lastMessage(), /Cut off/);
  });

  await t.test('edits a message in place, keeps the draft, forgets what followed, and keeps markup as text', async () => {
    await page.getByLabel('Message').fill('A draft');
    const { width, height } = await button('Edit').nth(1).boundingBox();
    assert.ok(width >= 44 && height >= 44);
    await button('Edit').nth(1).click();
    await page.locator('li').nth(2).getByLabel('Edited text').fill('<b>Changed</b>');
    await clickForReply(button('Save'));
    assert.equal(await page.getByLabel('Message').inputValue(), 'A draft');
    assert.equal((await shown())[2], '<b>Changed</b>');
    assert.equal((await shown()).length, 4);
    assert.equal(await page.locator('li b').count(), 0);
    assert.equal(sent().body.messages.length, 3);
    assert.doesNotMatch(sent().text, /Question [2-9]|Synthetic summary/);
  });

  await t.test('marks a reply that is cut off, and outlives a dropped socket', async () => {
    const cases = [
      [(response) => response.destroy(), /Cut off before its end/],
      [(response) => response.end(), /Cut off before its end/],
      [(response) => response.end(endEvents('max_tokens')), /Cut off at the length limit/],
      [(response) => response.end(endEvents('refusal')), /Cut off by .* content filter/],
    ];
    await newChat();
    for (const [index, [end, notice]] of cases.entries()) {
      end(await sayAndHold('Go on'));
      await idle();
      assert.match(await lastMessage(), notice);
      if (index === 0) assert.match(await page.getByRole('alert').innerText(), /reply failed.*(terminated|closed)/);
    }
    await clickForReply(button('Regenerate').last());
    assert.match(await lastMessage(), /^A synthetic reply/);
  });

  await t.test('stops a provider that hangs, keeps what came, and hangs up on it', async () => {
    await newChat();
    const response = await sayAndHold('Hello');
    await Promise.all([once(response, 'close'), button('Stop').click()]);
    await idle();
    assert.match(await lastMessage(), /^Half\s+Cut off/);
  });

  await t.test('gives the reason for a refusal, and tries again on request', async () => {
    await newChat();
    faults.push(refuses(401, 'invalid x-api-key'));
    await say('Hello');
    assert.match(await page.getByRole('alert').innerText(), /invalid x-api-key/);
    assert.deepEqual(await shown(), ['Hello']);
    await clickForReply(button('Try again'));
    assert.equal((await shown()).length, 2);
    assert.equal(await page.getByRole('alert').count(), 0);
  });

  await t.test('sends less after an overflow, and gives the provider\'s words if that cannot help', async () => {
    await newChat(6);
    reply = (request) => (isCallback(request) || provider.overflows.length > 0 ? atLength(request) : { overflow: true });
    await say('One more?');
    await page.locator('main[aria-busy=false] li:last-child p:has-text("One more?")', { hasText: 'A synthetic reply' }).waitFor();
    assert.ok(sent().tokens < provider.overflows[0].tokens);

    await newChat();
    reply = () => ({ overflow: true });
    await say('Hello');
    await page.locator('main[aria-busy=false] [role=alert]:has-text("prompt is too long")').waitFor();
    assert.ok(provider.overflows.length <= 3);
    reply = atLength;
  });

  await t.test('compacts on request with a focus, and says why a summary failed or was stopped', async () => {
    await newChat(7);
    const held = new Promise((resolve) => faults.push(resolve));
    await button('Compact now').click();
    const response = await held;
    assert.match(await page.getByRole('status').textContent(), /^Compacting/);
    await Promise.all([once(response, 'close'), button('Stop').click()]);
    await page.getByText('You stopped it').waitFor();

    await page.getByLabel('Focus').fill('the deposit and the notice period');
    await button('Compact now').click();
    await page.getByText(/^Compacted from/).waitFor();
    assert.ok(provider.requests.findLast(isSummary).text.includes('the deposit and the notice period'));
    await say('Thanks');
    assert.ok(sent().text.includes(SUMMARY));

    await newChat(7);
    faults.push(refuses(403, 'This key may not use that model.'));
    await button('Compact now').click();
    await page.locator('.warning:has-text("This key may not use that model.")').waitFor();
    assert.equal(await page.locator('vite-error-overlay').count(), 0);
  });

  await t.test('marks the messages that were brought back for a question', async () => {
    await newChat(1);
    reply = withAside;
    await say('Tell me about the cellar.');
    for (let turn = 1; turn <= TURNS; turn++) await say(`Question ${turn}?`);
    assert.ok(!sent().text.includes(ASIDE));
    await say('Where did you say that the stopcock is?');
    assert.ok(sent().text.includes(ASIDE));
    const recalled = page.locator('li[data-fate=recalled]', { hasText: ASIDE });
    assert.match(await recalled.innerText(), /Recalled/);
    await page.getByText(/^Recalled \d+ earlier/).click();
    await page.getByRole('link', { name: ASIDE }).click();
    const { y } = await recalled.boundingBox();
    assert.ok(y > 0 && y < page.viewportSize().height);
  });

  await t.test('serves no caller but its own page', async () => {
    const response = await fetch(`${server.url}/api/summarize`, { method: 'POST', headers: { 'sec-fetch-site': 'cross-site' }, body: '{"prompt":"hello"}' });
    assert.equal(response.status, 403);
  });

  assert.deepEqual(errors, []);
});
