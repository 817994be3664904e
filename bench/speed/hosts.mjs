// Runs the main measurements in workerd and in Chromium.
import { join } from 'node:path';
import { build } from 'esbuild';
import { launchBrowser, openPage } from '../../tests/support/browser.mjs';
import { listen } from '../../tests/support/listen.mjs';
import { startWorker } from '../../tests/support/workerd.mjs';

/** Source text, bundled and minified for a browser. */
export async function bundled(contents) {
  const { outputFiles } = await build({ stdin: { contents, resolveDir: import.meta.dirname }, bundle: true, minify: true, format: 'esm', platform: 'browser', write: false, tsconfigRaw: {} });
  return outputFiles[0].contents;
}

/** With no transcript, it times the synthetic run. */
export async function inWorkerd(transcript) {
  const worker = await startWorker({ main: join(import.meta.dirname, 'in-host.mjs') });
  try {
    return await (await worker.fetch('/', transcript && { method: 'POST', body: JSON.stringify(transcript) })).json();
  } finally {
    await worker.close();
  }
}

export async function inChromium() {
  const script = await bundled("import host from './in-host.mjs'; globalThis.host = host;");
  // Only an isolated page has a fine clock.
  const isolated = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };
  const server = await listen((request, response) => {
    const isScript = request.url === '/host.js';
    response.writeHead(200, { ...isolated, 'content-type': isScript ? 'text/javascript' : 'text/html' });
    response.end(isScript ? script : '<script type="module" src="/host.js"></script>');
  });
  const browser = await launchBrowser();
  try {
    const { page } = await openPage(browser, server.url);
    return await page.evaluate(async () => (await globalThis.host.fetch()).json());
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
}
