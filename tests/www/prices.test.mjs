// The prices on the page are the prices billed, and the first row is what the run really cost.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replay } from 'context-compactor/replay';
import { history } from './runs.mjs';
import { act, chooseFile, numberIn, tableOf, useSite } from './site.mjs';

const visit = await useSite();
const { page } = await visit();
const messages = history('anthropic', 20);
const model = 'claude-sonnet-4-6';

const price = (name) => `[data-price=${name}]`;
const billOf = async (policy) => numberIn((await tableOf(page))[policy].Bill);

/** A log whose every request was billed as `usage(upTo)` says. */
function logWith(usage) {
  const calls = messages.flatMap(({ role }, upTo) => (role === 'assistant' ? { upTo, at: upTo * 1000, output: 50, ...usage(upTo) } : []));
  return { format: 'anthropic', model, messages, calls };
}

test('a log with usage is compared with what it really cost', async () => {
  const log = logWith((upTo) => ({ input: upTo * 600, cacheRead: 0, cacheWrite: 0 }));
  await chooseFile(page, 'billed.json', log);
  const real = (log.calls.reduce((sum, { input }) => sum + input, 0) * Number(await page.inputValue(price('input')))) / 1e6;
  const table = await tableOf(page);
  assert.equal(Object.keys(table)[0], 'recorded');
  assert.ok(Math.abs(numberIn(table.recorded.Bill) - real) <= 0.005);
  assert.equal(numberIn(table.auto.Change), Math.round(Math.abs(replay(log).runs[1].saving) * 100));
  assert.ok((await page.innerText('#figures')).includes(`${table.recorded.Bill} as recorded`));
  assert.equal(table.auto['Break-even'], 'Decides by price');
});

test('the write price of a one-hour cache is shown, and changing it moves the bill', async () => {
  await chooseFile(page, 'hour.json', logWith((upTo) => ({ input: 0, cacheRead: (upTo - 1) * 600, cacheWrite: 1200, cacheWrite1h: 1200 })));
  assert.equal(Number(await page.inputValue(price('cacheWrite'))), 2 * Number(await page.inputValue(price('input'))));
  const before = await billOf('none');
  await act(page, page.fill(price('cacheWrite'), '60'));
  assert.ok((await billOf('none')) > before);
});

test('typed prices stay from run to run, until they are given up', async () => {
  await act(page, page.fill(price('input'), '7'));
  await act(page, page.click('[data-run=support]'));
  assert.equal(await page.inputValue(price('input')), '7');
  const typed = await billOf('none');
  await act(page, page.click('#list-prices'));
  assert.notEqual(await page.inputValue(price('input')), '7');
  assert.ok((await billOf('none')) < typed);
});

test('an unlisted model is pointed out, a dated one is not, and one price alone counts', async () => {
  await chooseFile(page, 'dated.json', { model: `${model}-20260217`, messages });
  assert.ok(await page.isHidden('#warnings'));
  await chooseFile(page, 'local.json', { model: 'home-made-7b', messages });
  assert.match(await page.innerText('#warnings'), /prices are not known/);
  const before = await billOf('none');
  await act(page, page.fill(price('cacheRead'), String(5 * Number(await page.inputValue(price('cacheRead'))))));
  assert.ok((await billOf('none')) > before);
  await act(page, page.click('#list-prices'));
});

test('a higher price tier is shown when a request reaches it', async () => {
  const run = { model: 'gpt-5.4', messages: history('openai-chat', 12, 2500) };
  await chooseFile(page, 'large.json', run);
  assert.ok((await page.innerText('#warnings')).includes(replay(run).tier.above.toLocaleString('en-US')));
});
