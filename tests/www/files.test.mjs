import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { DEFAULT_MODELS } from '../support/conversations.mjs';
import { history } from './runs.mjs';
import { MARKUP, WWW, act, chooseFile, goToTurn, isInjected, numberIn, savedPrompt, settled, shownTurn, storedBy, tableOf, useSite } from './site.mjs';

const visit = await useSite();
const chat = history('openai-chat', 8);
const jsonLines = chat.map((message) => JSON.stringify(message));
const { page, requests } = await visit();

/** Drags files over the page, and drops them. Each is `copies` times its `text`. */
async function dropFiles(...files) {
  const dataTransfer = await page.evaluateHandle((dropped) => {
    const transfer = new DataTransfer();
    for (const { name, text, copies = 1 } of dropped) transfer.items.add(new File(Array(copies).fill(new Blob([text])), name));
    return transfer;
  }, files);
  await page.dispatchEvent('main', 'dragover', { dataTransfer });
  assert.ok(await page.isVisible('#drop-cover'));
  await act(page, page.dispatchEvent('#drop-cover', 'drop', { dataTransfer }));
  assert.ok(await page.isHidden('#drop-cover'));
}

const dropFile = (name, text, copies) => dropFiles({ name, text, copies });

test('a dropped file is replayed with no request made and nothing stored', async () => {
  assert.ok(requests.some((request) => request.url().includes('worker')), "the worker's requests are not being seen");
  requests.length = 0;
  await dropFile('private.json', JSON.stringify(chat));
  await goToTurn(page, 9);
  assert.match(await page.textContent('#run-facts'), new RegExp(`private\\.json: ${chat.length} messages in 9 turns`));
  // The browser fetches the tab's icon in its own time.
  assert.deepEqual(requests.map((request) => request.url()).filter((url) => !/\/assets\/icon-[\w-]+\.svg$/.test(url)), []);
  assert.deepEqual(await storedBy(page), []);
});

test('a file in any format is recognised and can be read', async () => {
  for (const [format, model] of Object.entries(DEFAULT_MODELS)) {
    await chooseFile(page, 'run.json', { model, messages: history(format, 3, 5) });
    assert.match(await page.textContent('#run-facts'), new RegExp(` ${format} format`));
    assert.equal(await page.inputValue('#model'), model);
    await goToTurn(page, 4);
    assert.match(await page.textContent('#prompt-list'), /→ read_file\npath: src\/file/, format);
  }
});

test('JSON Lines with a byte-order mark, CRLF and blank lines gives the same figures', async () => {
  await chooseFile(page, 'clean.json', chat);
  const clean = await tableOf(page);
  for (const encoding of ['utf8', 'utf16le']) {
    await chooseFile(page, `${encoding}.jsonl`, Buffer.from(`\uFEFF${jsonLines.join('\r\n\r\n')}\r\n`, encoding));
    assert.match(await page.textContent('#run-facts'), new RegExp(encoding));
    assert.deepEqual(await tableOf(page), clean);
  }
});

test('a file that cannot be used is named with the cause, and the open run stays usable', async () => {
  await chooseFile(page, 'good.json', chat);
  const cases = [
    ['cut.jsonl', jsonLines.with(2, jsonLines[2].slice(0, 40)).join('\n'), /line 3/i],
    ['empty.json', '', /empty/],
    ['notes.txt', 'Buy milk.', /line 1/i],
    ['package.json', { name: 'other', version: '1.0.0' }, /message/i],
    ['run.json.gz', gzipSync(JSON.stringify(chat)), /compressed|gzip/i],
    ['latin-1.json', Buffer.from(JSON.stringify([{ role: 'user', content: 'café' }, { role: 'assistant', content: 'Oui.' }]), 'latin1'), /UTF-8/],
    ['picture.png', readFileSync(join(WWW, '../docs/demo.png')), /picture|image/i],
  ];
  for (const [name, content, cause] of cases) {
    await chooseFile(page, name, content);
    const message = await page.innerText('#file-error');
    assert.ok(message.startsWith(`Could not open ${name}.`), `${name}: ${message}`);
    assert.match(message, cause);
    assert.doesNotMatch(message, /\uFFFD/);
  }
  await dropFile('huge.json', ' '.repeat(100_000), 1001);
  assert.match(await page.innerText('#file-error'), /huge\.json.*up to 100 MB/);
  await goToTurn(page, 1);
  assert.equal((await savedPrompt(page)).messages.length, 1);
  await chooseFile(page, 'good.json', chat);
  assert.ok(await page.isHidden('#file-error'));
});

test('a refused file is reported in view, and the run below is not passed off as its result', async () => {
  await chooseFile(page, 'good.json', chat);
  await page.locator('#panes').scrollIntoViewIfNeeded();
  await dropFile('notes.txt', 'Buy milk.');
  const { y, height } = await page.locator('#file-error').boundingBox();
  assert.ok(y >= 0 && y + height <= page.viewportSize().height);
  assert.match(await page.innerText('#file-error'), /still those of good\.json/);
});

test('each of several dropped files can be shown', async () => {
  await dropFiles({ name: 'first.json', text: JSON.stringify(chat) }, { name: 'second.json', text: JSON.stringify(history('anthropic', 3)) });
  assert.match(await page.textContent('#run-facts'), /first\.json.*openai-chat/);
  await act(page, page.click('#files button:text("second.json")'));
  assert.match(await page.textContent('#run-facts'), /second\.json.*anthropic/);
});

test('an export opens on its longest conversation, and offers the others', async () => {
  const conversationOf = (turns) => ({ id: `chat-${turns}`, conversations: Array.from({ length: 2 * turns }, (_, at) => ({ from: at % 2 ? 'gpt' : 'human', value: `Line ${at}.` })) });
  await chooseFile(page, 'export.json', [2, 5, 3].map(conversationOf));
  assert.match(await page.textContent('#run-facts'), /export\.json: 10 messages/);
  await act(page, page.selectOption('#conversation', { index: 2 }));
  assert.match(await page.textContent('#run-facts'), /export\.json: 6 messages/);
  await chooseFile(page, 'single.json', chat);
  assert.ok(await page.isHidden('#conversation'));
});

test('a file that names no model does not get the last run\'s', async () => {
  await chooseFile(page, 'named.json', { model: 'gpt-5.4-nano', messages: chat });
  await chooseFile(page, 'unnamed.json', chat);
  assert.doesNotMatch(await page.textContent('#run-facts'), /nano/);
  assert.equal(await page.textContent('#model :checked'), 'Not named in the file');
});

test('after a bad setting, nothing of the earlier run can be read or saved', async () => {
  await chooseFile(page, 'earlier.json', chat);
  await act(page, page.fill('#ceiling', '-1'));
  await chooseFile(page, 'later.json', history('anthropic', 3));
  assert.match(await page.innerText('#replay-error'), /later\.json.*Ceiling/);
  assert.doesNotMatch(await page.innerText('#replay'), /earlier\.json|Save JSON|\$\d/);
  await act(page, page.fill('#ceiling', ''));
  assert.match(await page.innerText('#replay-error'), /^[^`]*“Ceiling”[^`]*$/, 'the page names its own fields, not the options');
  await act(page, page.fill('#ceiling', '100000'));
  assert.ok(await page.isVisible('#download'));
});

test('markup in a transcript, its model or its file name stays text', async () => {
  const messages = [
    { role: 'system', content: MARKUP },
    { role: 'user', content: MARKUP },
    { role: 'assistant', content: MARKUP, tool_calls: [{ id: 'a', type: 'function', function: { name: MARKUP, arguments: JSON.stringify({ [MARKUP]: MARKUP }) } }] },
    { role: 'tool', tool_call_id: 'a', content: MARKUP },
    { role: 'assistant', content: MARKUP },
  ];
  await dropFile(MARKUP, JSON.stringify({ model: MARKUP, messages }));
  await goToTurn(page, 2);
  for (const place of ['#own-name', '#run-facts', '#model', '#history-list', '#history .message', '#prompt-list', '#prompt .message']) {
    assert.ok((await page.textContent(place)).includes(MARKUP), place);
  }
  await dropFile(MARKUP, JSON.stringify([{ role: MARKUP, content: MARKUP }, MARKUP]));
  assert.ok((await page.textContent('#file-error')).includes(MARKUP));
  assert.equal(await isInjected(page), false);
});

test('a very long message is shown in part, then in full on request', async () => {
  const content = 'many words '.repeat(5000);
  await chooseFile(page, 'long.json', [{ role: 'user', content }, { role: 'assistant', content: 'Noted.' }]);
  assert.ok((await page.textContent('#history .message')).length < content.length / 2);
  await page.click('#history .message button');
  assert.equal(await page.textContent('#history .message'), content);
});

test('on a run of 1,000 messages, few rows are drawn and a drag of the slider does not queue work', async () => {
  const messages = history('anthropic', 480, 10);
  assert.ok(messages.length >= 1000);
  await chooseFile(page, 'long-run.json', { model: 'claude-sonnet-4-6', messages });
  const { jobs, last } = await page.$eval('#turn', (slider) => {
    const { postMessage } = Worker.prototype;
    let sent = 0;
    Worker.prototype.postMessage = function (job) {
      sent++;
      postMessage.call(this, job);
    };
    for (let turn = 1; turn <= slider.max; turn++) Object.assign(slider, { value: turn }).dispatchEvent(new Event('input'));
    Worker.prototype.postMessage = postMessage;
    return { jobs: sent, last: Number(slider.max) };
  });
  await settled(page);
  assert.equal(jobs, 1);
  assert.equal(await shownTurn(page), last);
  assert.equal(numberIn(await page.textContent('#history-size')), messages.length - 1);
  assert.ok((await page.locator('#history .row').count()) < 50);
  await page.$eval('#history-list', (list) => (list.scrollTop = (list.scrollHeight * 500) / 1000));
  await page.click(`#history-list-${Math.round(messages.length / 2) + 2}`);
  assert.equal(numberIn(await page.textContent('#history [aria-selected=true] .index')), Math.round(messages.length / 2) + 2);
});
