import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { root } from '../../scripts/shell.mjs';
import { providerFor } from '../support/agent-run.mjs';
import { launchBrowser, openPage, serveFolder } from '../support/browser.mjs';
import { tempFolder } from '../support/installed.mjs';
import { SUMMARY, asksForSummary, chat } from './histories.mjs';

test("it can stand in for a page's own fetch, with relative addresses", async (t) => {
  const provider = await providerFor(t, { reply: (request) => ({ text: asksForSummary(request) ? SUMMARY : 'Fine.' }) });
  const folder = tempFolder();
  const contents = "import { compactingFetch } from 'context-compactor/fetch'; window.fetch = compactingFetch({ maxTokens: 4000 });";
  await build({ stdin: { contents, resolveDir: root }, bundle: true, format: 'esm', outfile: join(folder, 'main.js') });
  writeFileSync(join(folder, 'index.html'), '<script type="module" src="main.js"></script>');
  const [browser, server] = [await launchBrowser(), await serveFolder(folder)];
  t.after(() => Promise.all([browser.close(), server.close()]));
  const { page, errors } = await openPage(browser, `${server.url}/`);
  await page.route('**/v1/messages', async (route) => route.fulfill({ response: await route.fetch({ url: `${provider.url}/v1/messages` }) }));

  for (const turns of [30, 31]) {
    const body = JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 100, stream: true, messages: chat(turns) });
    assert.match(await page.evaluate(async (sent) => (await fetch('v1/messages', { method: 'POST', body: sent })).text(), body), /message_stop/);
  }
  assert.deepEqual([errors, provider.requests.map(asksForSummary)], [[], [true, false, false]]);
  assert.ok(provider.requests.at(-1).text.includes(SUMMARY));
});
