import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/shell.mjs';
import { agentRequests, providerFor } from '../support/agent-run.mjs';
import { launchBrowser, openPage } from '../support/browser.mjs';
import { SUMMARY } from '../support/provider/synthetic-model.mjs';
import { startVite } from '../support/vite.mjs';

const TURNS = 14;

test('the browser chat', async (t) => {
  const provider = await providerFor(t);
  Object.assign(process.env, provider.env);
  const server = await startVite(join(root, 'examples/browser-chat'));
  const browser = await launchBrowser();
  t.after(() => Promise.all([browser.close(), server.close()]));
  const { page, errors } = await openPage(browser, server.url, { viewport: { width: 900, height: 760 } });

  const shown = () => page.locator('li p').allTextContents();
  const sent = () => agentRequests(provider).at(-1);
  async function clickForReply(button) {
    const answered = page.waitForEvent('requestfinished', (request) => request.url().endsWith('/api/chat'));
    await button.click();
    await answered;
    await page.locator('main[aria-busy=false]').waitFor();
  }
  async function say(text, button = 'Send') {
    await page.getByLabel('Message').fill(text);
    await clickForReply(page.getByRole('button', { name: button }));
  }

  await t.test('shows the whole history and sends the compacted one', async () => {
    for (let turn = 1; turn <= TURNS; turn++) await say(`Question ${turn}?`);
    const messages = await shown();
    assert.equal(messages.length, 2 * TURNS);
    assert.match(messages[3], /^A synthetic reply to "Question 2\?"/);
    assert.ok(sent().body.messages.length < 2 * TURNS - 1);
    assert.ok(sent().text.includes(SUMMARY));
    assert.ok(agentRequests(provider).some(({ cached }) => cached > 0), 'markers made in the page reach the provider');
    assert.ok((await page.locator('li[data-removed]').count()) > 0);
    assert.match(await page.getByRole('status').textContent(), /[1-9]\d* messages condensed/);
  });

  await t.test('regenerates from the same request, with no new summary', async () => {
    const [count, { body }] = [provider.requests.length, sent()];
    await clickForReply(page.getByRole('button', { name: 'Regenerate' }).last());
    assert.equal(provider.requests.length, count + 1);
    assert.equal(sent().body.messages.length, body.messages.length);
    assert.equal((await shown()).length, 2 * TURNS);
  });

  await t.test('forgets what followed an edited message, and keeps markup as text', async () => {
    await page.getByRole('button', { name: 'Edit' }).nth(1).click();
    await say('<b>Changed</b>', 'Save');
    assert.equal((await shown())[2], '<b>Changed</b>');
    assert.equal((await shown()).length, 4);
    assert.equal(await page.locator('li b').count(), 0);
    assert.equal(sent().body.messages.length, 3);
    assert.doesNotMatch(sent().text, /Question [2-9]|Synthetic summary/);
  });

  await t.test('serves no caller but its own page', async () => {
    const response = await fetch(`${server.url}/api/summarize`, { method: 'POST', headers: { 'sec-fetch-site': 'cross-site' }, body: '{"prompt":"hello"}' });
    assert.equal(response.status, 403);
  });

  assert.deepEqual(errors, []);
});
