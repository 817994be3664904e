// The page's figures are checked against the package's own, so they hold however a policy is tuned.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { promptAt, replay } from 'context-compactor/replay';
import { inPageWords } from '../../www/src/wording.ts';
import { violations } from '../support/validity.mjs';
import { history } from './runs.mjs';
import { act, chooseFile, goToTurn, numberIn, pictureOf, savedPrompt, settled, shownTurn, tableOf, useSite } from './site.mjs';

const visit = await useSite();
const POLICIES = ['auto', 'none', 'sliding-window', 'structured', 'threshold'];

test('each synthetic run replays under every policy, from files on the page\'s own server', async () => {
  const { page, requests } = await visit();
  const bills = new Set();
  for (const [name, format] of [['support', 'openai-chat'], ['research', 'openai-responses'], ['chat', 'anthropic'], ['browser', 'openai-chat'], ['coding', 'anthropic']]) {
    await act(page, page.click(`[data-run=${name}]`));
    assert.match(await page.textContent('#run-facts'), new RegExp(`synthetic ${name} run.*${format}`));
    assert.equal(await page.getAttribute('.run[aria-pressed=true]', 'data-run'), name);
    const table = await tableOf(page);
    assert.deepEqual(Object.keys(table).sort(), POLICIES);
    for (const row of Object.values(table)) assert.ok(numberIn(row.Bill) > 0, row.Bill);
    bills.add(table.none.Bill);
    const { messages, system, tools } = await savedPrompt(page);
    assert.deepEqual(violations(format, messages, { model: await page.inputValue('#model'), system, tools }), []);
  }
  assert.equal(bills.size, 5);
  assert.deepEqual(requests.map((request) => request.url()).filter((url) => !url.startsWith(page.url())), []);
  await page.close();
});

describe('a run whose figures are known', () => {
  const run = { format: 'anthropic', model: 'claude-sonnet-4-6', system: 'You are a careful agent.', messages: history('anthropic', 40) };
  const settings = { model: run.model, maxTokens: 15_000 };
  const { turns } = replay(run, settings).runs.find(({ policy }) => policy === 'threshold');
  const compactions = [...turns.keys()].filter((turn) => turns[turn].compacted);
  let page;

  async function reset() {
    await page.fill('#ceiling', String(settings.maxTokens));
    await page.selectOption('#model', run.model);
    await act(page, page.selectOption('#policy', 'threshold'));
  }

  async function assertFigures(options) {
    const table = await tableOf(page);
    for (const expected of replay(run, options).runs) {
      const row = table[expected.policy];
      assert.ok(Math.abs(numberIn(row.Bill) - expected.bill) <= 0.00501, `${expected.policy}: ${row.Bill} for ${expected.bill}`);
      assert.deepEqual(
        ['Peak tokens', 'Compactions', 'Blind steps', 'Cache misses', 'Cache hit rate'].map((heading) => numberIn(row[heading])),
        [expected.peakTokens, expected.compactions, expected.blindSteps, expected.turns.filter((turn) => turn.cacheMiss).length, Math.round(expected.cacheHitRate * 100)],
      );
    }
  }

  before(async () => {
    ({ page } = await visit());
    await chooseFile(page, 'run.json', run);
  });

  test('changing the ceiling, the model or a price redraws the chart and the table', async () => {
    await reset();
    await assertFigures(settings);
    const changes = [
      ['#token-chart', () => page.fill('#ceiling', '25000'), { ...settings, maxTokens: 25_000 }],
      ['#cost-chart', () => page.selectOption('#model', 'claude-haiku-4-5'), { model: 'claude-haiku-4-5', maxTokens: 25_000 }],
      ['#cost-chart', () => page.fill('[data-price=cacheRead]', '0.9'), { model: { name: 'claude-haiku-4-5', prices: { cacheRead: 0.9 } }, maxTokens: 25_000 }],
    ];
    for (const [chart, change, options] of changes) {
      const picture = await pictureOf(page, chart);
      await act(page, change());
      assert.ok(picture !== (await pictureOf(page, chart)), `${chart} is unchanged`);
      await assertFigures(options);
    }
  });

  test('after quick changes, the figures are those of the last', async () => {
    await reset();
    await page.fill('#ceiling', '');
    await act(page, page.locator('#ceiling').pressSequentially('22000'));
    await assertFigures({ ...settings, maxTokens: 22_000 });
  });

  test('a policy is chosen in the list or the table, and comes to the front', async () => {
    await reset();
    const picture = await pictureOf(page, '#token-chart');
    await act(page, page.click('#policies button:text("sliding-window")'));
    assert.equal(await page.inputValue('#policy'), 'sliding-window');
    assert.match(await page.textContent('#verdict'), /sliding-window/);
    assert.ok(picture !== (await pictureOf(page, '#token-chart')));
    await act(page, page.selectOption('#policy', 'structured'));
    assert.equal(await page.textContent('#policies [aria-pressed=true]'), 'structured');
  });

  test('both charts mark every compaction and cache miss', async () => {
    await reset();
    // A ring is the only arc on a chart, and a triangle the only filled shape that starts with a move.
    await page.evaluate(() => {
      window.drawn = [];
      for (const method of ['arc', 'moveTo', 'fill']) {
        const draw = CanvasRenderingContext2D.prototype[method];
        CanvasRenderingContext2D.prototype[method] = function (...args) {
          window.drawn.push([this.canvas.closest('.chart')?.id, method]);
          draw.apply(this, args);
        };
      }
    });
    await act(page, page.selectOption('#policy', 'auto'));
    const all = replay(run, settings).runs.flatMap((each) => each.turns);
    const expected = [all.filter((turn) => turn.compacted).length, all.filter((turn) => turn.cacheMiss).length];
    assert.ok(expected.every((count) => count > 0));
    for (const chart of ['token-chart', 'cost-chart']) {
      const calls = (await page.evaluate(() => window.drawn)).filter(([id]) => id === chart).map(([, method]) => method).join(' ');
      assert.deepEqual([calls.split('moveTo fill').length - 1, calls.split('arc fill').length - 1], expected);
    }
  });

  test('pointing at a chart names the turn\'s figures, and a click inspects it', async () => {
    await reset();
    const plot = page.locator('#token-chart .u-over');
    const { width } = await plot.boundingBox();
    const turn = compactions[0];
    const position = { x: (width * turn) / (turns.length - 1), y: 60 };
    await goToTurn(page, 1);
    await plot.hover({ position });
    const tooltip = await page.locator('#token-chart .tooltip').innerText();
    assert.match(tooltip, new RegExp(`^Turn ${turn + 1}\\b[^]*threshold ▼[^\\d]*${turns[turn].tokens.toLocaleString('en-US')}`));
    await act(page, plot.click({ position }));
    assert.equal(await shownTurn(page), turn + 1);
  });

  test('any turn shows the exact prompt, its cache markers and the reason', async () => {
    await reset();
    for (const turn of [0, compactions[0], compactions[0] + 1, turns.length - 1]) {
      await goToTurn(page, turn + 1);
      const { system, messages, report } = promptAt(run, { ...settings, policy: 'threshold' }, turn);
      assert.deepEqual(await savedPrompt(page), { system, messages });
      assert.equal(await page.textContent('#decision .reason'), inPageWords(report.reason));
      assert.equal((await page.textContent('#decision')).includes('Compacted from'), report.compacted);
      await page.press('#prompt-list', 'End');
      const marked = await page.locator('#prompt .row:has-text("Cache marker") .index').allTextContents();
      assert.ok(marked.every((index) => report.markers.includes(Number(index))));
      assert.equal(marked.includes(String(messages.length - 1)), report.markers.includes(messages.length - 1));
      await page.check('#prompt [type=checkbox]');
      assert.deepEqual(JSON.parse(await page.textContent('#prompt .message')), messages.at(-1));
    }
    assert.match(await page.textContent('#cache-use'), /Markers on \d/);
  });

  test('the history is coloured by lifetime, and says why each message is kept or removed', async () => {
    await reset();
    const turn = compactions.at(-1);
    await goToTurn(page, turn + 1);
    const sorted = createCompactor({ format: run.format, ...settings, policy: 'threshold' }).sort(run.messages.slice(0, turns[turn].upTo));
    const { removed } = promptAt(run, { ...settings, policy: 'threshold' }, turn).report;
    const colours = new Set();
    await page.press('#history-list', 'Home');
    for (const { index, category, reason } of sorted) {
      const [colour, row, note] = await page.$eval('#history [aria-selected=true]', (selected) =>
        [getComputedStyle(selected).borderLeftColor, selected.textContent, document.querySelector('#history .note').textContent]);
      colours.add(colour);
      assert.ok(row.toLowerCase().endsWith(category) && note.includes(reason), `${index}: ${note}`);
      assert.equal(/recall it as (\S+)\.$/.exec(note)?.[1], removed.find((removal) => removal.index === index)?.ref);
      await page.keyboard.press('ArrowDown');
    }
    assert.deepEqual([colours.size, new Set(sorted.map(({ category }) => category)).size], [4, 4]);
  });

  test('the buttons step through turns and compactions', async () => {
    await reset();
    await goToTurn(page, 1);
    await act(page, page.click('#previous-turn'));
    assert.equal(await shownTurn(page), 1);
    await act(page, page.click('#next-turn'));
    assert.equal(await shownTurn(page), 2);
    for (const turn of [...compactions, compactions[0]]) {
      await act(page, page.click('[data-jump=compacted]'));
      assert.equal(await shownTurn(page), turn + 1);
    }
  });

  test('a bad setting is named, and the page recovers when it is mended', async () => {
    await reset();
    await act(page, page.fill('[data-price=input]', '-1'));
    assert.match(await page.innerText('#replay-error'), /Input.*not negative/);
    await reset();
    assert.ok(await page.isHidden('#replay-error'));
    await assertFigures(settings);
  });

  test('one turn\'s figures agree with each other', async () => {
    await reset();
    const turn = compactions[0];
    await goToTurn(page, turn + 1);
    const [before, after] = /Compacted from ([\d,]+) to ([\d,]+)/.exec(await page.innerText('#decision')).slice(1).map(numberIn);
    assert.equal(numberIn(await page.textContent('#prompt-size')), after);
    assert.equal(after, turns[turn].tokens);
    const whole = numberIn((await page.textContent('#history-size')).split('messages')[1]);
    assert.ok(Math.abs(whole / before - 1) < 0.05, `a history of ${whole} before a compaction from ${before}`);
  });

  test('the inspected turn stays while a ceiling is typed, however slowly', async () => {
    await reset();
    await goToTurn(page, 30);
    await page.fill('#ceiling', '');
    for (const key of '22000') {
      await act(page, page.press('#ceiling', key));
      assert.equal(await page.textContent('#turn-label'), `Turn 30 of ${turns.length}`);
    }
    assert.ok(await page.isVisible('#panes'));
  });

  test('a ceiling above the model\'s window is pointed out', async () => {
    await reset();
    assert.ok(await page.isHidden('#warnings'));
    await act(page, page.fill('#ceiling', '5000000'));
    assert.match(await page.innerText('#warnings'), /5,000,000/);
  });

  test('the sweep plots each retention, recommends one, and a pick replays it', async () => {
    await reset();
    const { sweep, recommendation } = replay(run, { ...settings, sweep: true });
    const dots = await page.$$eval('#sweep-chart circle', (circles) => circles.map((circle) => ({ title: circle.textContent, y: circle.cy.baseVal.value })));
    const heights = sweep.map(({ retention, blindSteps }) => dots.find(({ title }) => title.startsWith(`${retention}: `) && title.endsWith(`: ${blindSteps}`)).y);
    for (const [index, { bill }] of sweep.entries()) assert.equal(Math.sign(heights[index] - heights[0]), Math.sign(sweep[0].bill - bill));
    assert.equal(await page.textContent('#recommendation pre'), recommendation.code);
    for (const retention of [1, 0.5]) {
      await act(page, page.click(`[data-retention="${retention}"]`));
      assert.equal(await page.inputValue('#policy'), 'auto');
      assert.equal(await page.getAttribute('#retentions [aria-pressed=true]', 'data-retention'), String(retention));
      await assertFigures({ ...settings, retention });
    }
  });

  test('a ceiling that nothing fits claims no saving', async () => {
    await reset();
    await page.fill('#ceiling', '20');
    await settled(page);
    assert.match(await page.textContent('#verdict'), /stops after 0 turns/);
    assert.equal(await page.locator('#figures .good').count(), 0);
    assert.doesNotMatch(await page.innerText('.results'), /\$0\.00(?!\d)|maxTokens|reserveTokens/);
    assert.ok(await page.isHidden('#panes'));
  });
});
