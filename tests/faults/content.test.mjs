// What a cut may do to results, arguments, text and media.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { Conversation } from '../support/conversations.mjs';
import { lines, png, tagsIn } from '../support/conversations/content.mjs';
import { each, eachFormat, formatsExcept } from '../support/promises/each.mjs';
import { Session, mentions } from '../support/promises/session.mjs';
import { stringsIn } from '../support/promises/view.mjs';

eachFormat('a JSON result that is cut is still valid for its place', async (format) => {
  const session = new Session(format);
  const rows = Array.from({ length: 2000 }, (_, id) => ({ id, note: lines(session.chat.random, 1) }));
  session.step({ calls: [session.chat.call({ result: { first: 'opening-value', rows, last: 'closing-value' } })] });
  const { messages, report } = await session.send();
  assert.ok(report.removed.some((entry) => entry.how === 'shortened'));
  assert.ok(mentions(messages, 'opening-value') && mentions(messages, 'closing-value'));
});

eachFormat('a call that stays in the prompt keeps its arguments', async (format) => {
  const session = new Session(format);
  const { chat } = session;
  const write = () => chat.call({ name: 'write_file', input: { path: 'src/a.ts', body: chat.text(40, 'code') }, size: 300 });
  const calls = Array.from({ length: 8 }, write);
  const { messages } = await session.work(calls.length, (turn) => ({ calls: [calls[turn]] }));
  assert.ok(tagsIn(calls.at(-1).input.body).every((tag) => mentions(messages, tag)));
});

eachFormat('a newest turn whose arguments cannot fit is dropped whole', async (format) => {
  const session = new Session(format).skip(2);
  const call = session.chat.call({ name: 'write_file', input: { body: session.chat.text(2000, 'code') }, result: 'Written.' });
  session.step({ calls: [call] });
  const { messages } = await session.send();
  assert.ok(!stringsIn(messages).includes(call.id));
  await session.work(2);
});

eachFormat('a cut falls between characters, wherever it lands', async (format) => {
  for (const padding of ['', 'a', 'é', '订', 'ab订']) {
    const session = new Session(format);
    session.step({ calls: [session.chat.call({ result: padding + '😀𠮷'.repeat(5000) + padding })] });
    const { messages, report } = await session.send();
    assert.ok(report.removed.length > 0);
    assert.ok(stringsIn(messages).every((text) => text.isWellFormed() && !text.includes('\ufffd')));
  }
});

for (const style of ['broken', 'special']) {
  eachFormat(`${style === 'broken' ? 'lone surrogates' : 'special-token literals'} are ordinary text`, async (format) => {
    const task = `Explain \ud83d and <|endoftext|>.`;
    const session = new Session(format, { task });
    const calls = Array.from({ length: 25 }, () => session.chat.call({ style }));
    const { messages } = await session.work(calls.length, (turn) => ({ calls: [calls[turn]] }));
    assert.ok(session.compactions > 0);
    assert.ok(mentions(messages, task) && mentions(messages, calls.at(-1).result));
  });
}

/** For 1024 by 768 pixels, on each format's default model. */
const IMAGE_TOKENS = { 'openai-chat': 922, 'openai-responses': 922, anthropic: 1036, gemini: 1120, 'ai-sdk': 1036, 'ai-sdk-ui': 922 };

async function assertCountedAsImage(format, add) {
  const tokensWith = async (image) => {
    const session = new Session(format, { maxTokens: 20_000 }).skip(1);
    add(session.chat, image);
    return (await session.send()).report.tokens;
  };
  const added = (await tokensWith(png(1024, 768, 300_000))) - (await tokensWith(undefined));
  assert.ok(added >= IMAGE_TOKENS[format] && added < 1.3 * IMAGE_TOKENS[format], `${added} tokens, not about ${IMAGE_TOKENS[format]}`);
}

eachFormat("a user's image is counted by the provider's formula", (format) => assertCountedAsImage(format, (chat, image) => chat.user('Look.', { image })));

each(formatsExcept('openai-chat', 'ai-sdk-ui'), 'base64 inside a tool result is counted as an image', (format) =>
  assertCountedAsImage(format, (chat, image) => chat.step({ calls: [chat.call({ image })] })),
);

test('40 screenshots at 34 MB are brought under the limit on request bytes', async () => {
  const chat = new Conversation('anthropic');
  const image = png(1024, 768, 640_000);
  chat.user();
  for (let turn = 0; turn < 40; turn++) chat.step({ calls: [chat.call({ name: 'screenshot', size: 1, image })] });
  // No token figure is near, so only the bytes can force this.
  const compactor = createCompactor({ format: 'anthropic', model: chat.model, policy: 'threshold', maxTokens: 900_000 });
  const { messages } = await compactor.compact(chat.history);
  const kept = stringsIn(messages).filter((text) => text === image).length;
  assert.ok(kept > 0 && kept * image.length < 32_000_000, `${kept} images were kept`);
});
