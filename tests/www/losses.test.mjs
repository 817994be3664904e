import assert from 'node:assert/strict';
import { test } from 'node:test';
import { MARKUP, act, chooseFile, goToTurn, isInjected, savedPrompt, settled, shownTurn, useSite } from './site.mjs';

const visit = await useSite();
const { page } = await visit();
const CODE = 'ZX-40917-QB';
const RULE = 'Never ship anything to the Leeds depot on a Friday.';

const filler = (step) => Array.from({ length: 60 }, (_, line) => `shelf ${step} row ${line} was counted and is in order`).join('\n');
const lookUp = (step, content) => [
  { role: 'assistant', content: null, tool_calls: [{ id: `call_${step}`, type: 'function', function: { name: 'count_shelf', arguments: JSON.stringify({ shelf: step }) } }] },
  { role: 'tool', tool_call_id: `call_${step}`, content },
];
const messages = [
  { role: 'user', content: 'Count every shelf.' },
  ...lookUp(0, `${filler(0)}\nthe damaged crate is ${CODE} ${MARKUP}`),
  { role: 'assistant', content: 'The first shelf is done.' },
  { role: 'user', content: RULE },
  ...Array.from({ length: 40 }, (_, step) => lookUp(step + 1, filler(step + 1))).flat(),
  { role: 'assistant', content: `All counted. Send back crate ${CODE}.` },
];

test('the page opens on a blind step, whose missing text is really not in the prompt', async () => {
  const missing = await page.locator('#missing .loss > p code').first().textContent();
  assert.ok(!JSON.stringify(await savedPrompt(page)).includes(JSON.stringify(missing).slice(1, -1)));
  assert.equal(await page.locator('#loss-list [aria-current=true] code').textContent(), missing);
});

test('a blind step shows the missing text, the message that held it and the reply that needed it', async () => {
  await chooseFile(page, 'crates.json', { model: 'gpt-5.4', messages });
  await act(page, page.selectOption('#policy', 'sliding-window'));
  await goToTurn(page, 1);
  assert.ok(await page.isHidden('#missing'));
  await act(page, page.click(`#loss-list button:has-text("${CODE}")`));
  assert.equal(await shownTurn(page), Number(await page.getAttribute('#turn', 'max')));
  const [held, needed] = await page.locator('#missing .loss').first().locator('blockquote').allTextContents();
  assert.ok(held.includes(`damaged crate is ${CODE}`) && needed.includes(`Send back crate ${CODE}`));
  assert.equal(await isInjected(page), false);
  for (const index of [messages.length - 1, 2]) {
    await page.click(`#missing button:text-is("message ${index}")`);
    assert.equal(await page.textContent('#history .message'), messages[index].content);
  }
});

test('a message that the record quotes whole is not called removed', async () => {
  await page.fill('#ceiling', '12000');
  await act(page, page.selectOption('#policy', 'structured'));
  await goToTurn(page, 40);
  assert.ok(JSON.stringify(await savedPrompt(page)).includes(RULE));
  await page.press('#history-list', 'Home');
  const tagOf = (index) => page.textContent(`#history-list-${index} .tag.plain`);
  assert.deepEqual([await tagOf(4), await tagOf(6)], ['quoted', 'removed']);
});

test('the long chat lists what was brought back, and shows it in the history and the prompt', async () => {
  await page.reload();
  await settled(page);
  await act(page, page.click('[data-run=chat]'));
  await act(page, page.locator('#recall-list button').last().click());
  assert.match(await page.innerText('#decision'), /Brought back/);
  assert.match(await page.innerText('#prompt [aria-selected=true]'), /Brought back/);
  const turn = await shownTurn(page);
  await act(page, page.click('[data-jump=recalled]'));
  assert.notEqual(await shownTurn(page), turn);
  assert.match(await page.innerText('#decision'), /Brought back/);
});
