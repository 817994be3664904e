// Takes the README's picture of the demo page. After a build: npm run exec -- node scripts/screenshot.mjs
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { createServer } from 'vite';
import { root } from './shell.mjs';
import { ensureChromium } from './toolchain.mjs';

const MAX_BYTES = 250_000;
const WIDTH = 1280;
const MARGIN = 14;

ensureChromium();
const server = await createServer({ root: join(root, 'www'), logLevel: 'error', server: { port: 0 } });
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
try {
  await server.listen();
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 1200 }, colorScheme: 'light' });
  await page.goto(server.resolvedUrls?.local[0] ?? '');
  await page.waitForSelector('#replay[aria-busy=false] #policies tbody tr');
  const bottom = await page.$eval('.results', (card) => card.getBoundingClientRect().bottom);
  const picture = await page.screenshot({ clip: { x: 0, y: 0, width: WIDTH, height: bottom + MARGIN } });
  if (picture.length > MAX_BYTES) throw new Error(`The picture has ${picture.length} bytes, and the limit is ${MAX_BYTES}.`);
  writeFileSync(join(root, 'docs/demo.png'), picture);
} finally {
  await browser.close();
  await server.close();
}
