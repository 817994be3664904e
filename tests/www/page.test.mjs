import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createServer } from 'vite';
import { PHONE, WWW, act, numberIn, pictureOf, settled, shownTurn, tableOf, useSite } from './site.mjs';

const visit = await useSite();

const isDark = (page) => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);

/** Visible text whose contrast with its background is under WCAG's 4.5 to 1. */
const faintText = (page) => page.evaluate(() => {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  function luminance(layers) {
    for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((level) => (level <= 10 ? level / 3294.6 : ((level / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }
  const backgrounds = (element) => (element ? [...backgrounds(element.parentElement), getComputedStyle(element).backgroundColor] : []);
  return [...document.body.querySelectorAll(':not(:disabled)')]
    .filter((element) => element.checkVisibility() && [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()))
    .filter((element) => Math.abs(Math.log(luminance(backgrounds(element)) / luminance([getComputedStyle(element).color]))) < Math.log(4.5))
    .map((element) => element.textContent.slice(0, 40));
});

test('the theme follows the system and the button, outlasts a reload, and text is legible in both', async () => {
  const { page } = await visit({ colorScheme: 'dark' });
  const picture = await pictureOf(page, '#token-chart');
  assert.equal(await isDark(page), true);
  assert.deepEqual(await faintText(page), []);
  await page.click('#theme');
  assert.equal(await isDark(page), false);
  assert.deepEqual(await faintText(page), []);
  assert.ok(picture !== (await pictureOf(page, '#token-chart')), 'the chart kept its dark colours');
  await page.reload();
  await settled(page);
  assert.equal(await isDark(page), false);
  await page.close();
});

test('on a phone nothing spills sideways, and touch works', async () => {
  const { page } = await visit(PHONE);
  const spilling = () => page.$$eval('header *, main *:not(.table-scroll *, .row *)', (elements, width) =>
    elements.filter((element) => element.checkVisibility() && element.getBoundingClientRect().right > width + 0.5).map((element) => element.outerHTML.slice(0, 60)), PHONE.viewport.width);
  await act(page, page.tap('[data-run=research]'));
  await act(page, page.tap('#cost-chart .u-over'));
  const turns = Number(await page.getAttribute('#turn', 'max'));
  assert.ok(Math.abs((await shownTurn(page)) - turns / 2) <= 1);
  assert.deepEqual(await spilling(), []);
  assert.ok(await page.isVisible('#scroll-hint'));
  await page.tap('#live-tab');
  await page.waitForSelector('#send:enabled');
  assert.deepEqual(await spilling(), []);
  await page.close();
});

test('each policy is described at any width', async () => {
  const { page } = await visit();
  assert.ok(await page.isHidden('#scroll-hint'));
  for (const width of [1280, 1100, 800, 360]) {
    await page.setViewportSize({ width, height: 800 });
    assert.ok(await page.isVisible('[data-policy=auto] small'), `${width} px`);
  }
  await page.close();
});

test('the keyboard alone picks a run, a policy, a turn, a message and a tab', async () => {
  const { page } = await visit();
  async function tabTo(selector) {
    for (let presses = 0; presses < 150; presses++) {
      await page.keyboard.press('Tab');
      const outline = await page.evaluate((wanted) => document.activeElement.matches(wanted) && getComputedStyle(document.activeElement).outlineStyle, selector);
      if (outline) return assert.notEqual(outline, 'none', `${selector} shows no focus`);
    }
    assert.fail(`Tab never reaches ${selector}`);
  }
  async function press(selector, ...keys) {
    await tabTo(selector);
    for (const key of keys) await act(page, page.keyboard.press(key));
  }
  await press('[data-run=research]', 'Enter');
  assert.match(await page.textContent('#run-facts'), /research/);
  await press('[data-policy=threshold] button', 'Space');
  assert.match(await page.textContent('#verdict'), /threshold/);
  await press('#turn', 'Home', 'ArrowRight', 'ArrowRight');
  assert.equal(await shownTurn(page), 3);
  await press('#history-list', 'Home');
  assert.match(await page.textContent('#history .message'), /^We must choose/);
  await press('#replay-tab', 'ArrowRight');
  assert.ok((await page.isVisible('#live')) && (await page.isHidden('#replay')));
  await tabTo('#draft');
  await page.close();
});

test('the development server behind `npm start` runs both tabs', async (t) => {
  const server = await createServer({ root: WWW, logLevel: 'error', server: { host: '127.0.0.1', port: 0, watch: null } });
  t.after(() => server.close());
  await server.listen();
  const { page } = await visit();
  await page.goto(server.resolvedUrls.local[0]);
  await settled(page);
  assert.ok(numberIn((await tableOf(page)).auto.Bill) > 0);
  await page.click('#live-tab');
  await page.waitForSelector('#send:enabled');
  await page.close();
});
