import { createReadStream, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { listen } from './listen.mjs';

const PATIENCE_MS = 120_000;
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.mjs': 'text/javascript', '.css': 'text/css', '.json': 'application/json', '.svg': 'image/svg+xml', '.wasm': 'application/wasm' };

/** Starts the Chromium that `CHROMIUM` names. The npm scripts set that variable. */
export function launchBrowser(args = []) {
  if (!process.env.CHROMIUM) throw new Error('Set CHROMIUM to the path of a browser, or run this through `npm test`.');
  return chromium.launch({ executablePath: process.env.CHROMIUM, timeout: PATIENCE_MS, args: ['--disable-gpu', '--disable-quic', ...args] });
}

/** Opens `url` in a context of its own. `errors` collects the page's uncaught errors. */
export async function openPage(browser, url, contextOptions = {}) {
  const page = await browser.newPage(contextOptions);
  const errors = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on('pageerror', (error) => errors.push(error.message));
  await page.goto(url);
  return { page, errors };
}

/** Serves a folder on a free loopback port, with `headers` on every file. Gives `{ url, close }`. */
export function serveFolder(folder, headers = {}) {
  return listen((request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    const file = join(folder, pathname.endsWith('/') ? `${pathname}index.html` : pathname);
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return response.writeHead(404).end();
    response.writeHead(200, { 'content-type': TYPES[extname(file)] ?? 'application/octet-stream', ...headers });
    createReadStream(file).pipe(response);
  });
}
