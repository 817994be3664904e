// Builds the demo page for production, serves it from a subfolder as plain files, and drives it.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, afterEach } from 'node:test';
import { build } from 'vite';
import { launchBrowser, openPage, serveFolder } from '../support/browser.mjs';

export const WWW = join(import.meta.dirname, '../../www');
export const DESKTOP = { viewport: { width: 1280, height: 900 } };
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

/** Gives `visit(options, hash)`, which opens the page. An uncaught error in any page fails the test that caused it. */
export async function useSite() {
  const folder = mkdtempSync(join(tmpdir(), 'context-compactor-www-'));
  const visits = [];
  await build({ root: WWW, logLevel: 'error', build: { outDir: join(folder, 'demo'), reportCompressedSize: false } });
  const browser = await launchBrowser();
  const server = await serveFolder(folder);
  afterEach(() => assert.deepEqual(visits.flatMap(({ errors }) => errors.splice(0)), []));
  after(async () => {
    await browser.close();
    await server.close();
    rmSync(folder, { recursive: true });
  });
  return async (options = {}, hash = '') => {
    const visit = await openPage(browser, 'about:blank', { ...DESKTOP, reducedMotion: 'reduce', ...options });
    visits.push(visit);
    visit.requests = [];
    visit.page.context().on('request', (request) => visit.requests.push(request));
    await visit.page.goto(`${server.url}/demo/${hash}`);
    await settled(visit.page);
    return visit;
  };
}

export const settled = (page) => page.waitForSelector('#replay[aria-busy=false]', { state: 'attached' });

/** Does something to the replay tab, and waits for the work that it starts. */
export async function act(page, action) {
  await action;
  await settled(page);
}

export const numberIn = (words) => Number(/\d[\d,]*(\.\d+)?/.exec(words)[0].replaceAll(',', ''));
export const shownTurn = async (page) => numberIn(await page.textContent('#turn-label'));
export const goToTurn = (page, turn) => act(page, page.fill('#turn', String(turn)));
export const pictureOf = (page, chart) => page.$eval(`${chart} canvas`, (canvas) => canvas.toDataURL());

/** The comparison table, as `{ policy: { heading: text } }`. */
export function tableOf(page) {
  return page.$eval('#policies', ({ rows: [head, ...rows] }) =>
    Object.fromEntries(rows.map((row) => [row.dataset.policy, Object.fromEntries([...row.cells].map((cell, at) => [head.cells[at].textContent, cell.textContent]))])));
}

/** Opens a file through the dialog. Anything but a string is written as JSON. */
export async function chooseFile(page, name, content) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.click('#own-run')]);
  const buffer = Buffer.isBuffer(content) ? content : Buffer.from(typeof content === 'string' ? content : JSON.stringify(content));
  await act(page, chooser.setFiles({ name, mimeType: 'application/json', buffer }));
}

export async function savedPrompt(page) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
  return JSON.parse(await text(await download.createReadStream()));
}

/** Whatever the page has left in the browser. */
export async function storedBy(page) {
  const { cookies, origins } = await page.context().storageState({ indexedDB: true });
  return [...cookies, ...origins, ...(await page.evaluate(async () => [...Object.entries(sessionStorage), ...(await caches.keys())]))];
}

/** Markup that sets `window.injected` and adds a `.injected` element, if anything parses it. */
export const MARKUP = '</pre><img class=injected src=x onerror=window.injected=1><script>window.injected=1</script>';
export const isInjected = (page) => page.evaluate(() => 'injected' in window || document.querySelector('.injected') !== null);
