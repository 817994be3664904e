// The ceiling holds, whatever is too large and whoever does the counting.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor, isContextOverflow } from 'context-compactor';
import { Conversation } from '../support/conversations.mjs';
import { goodSummary, recorded } from '../support/conversations/callbacks.mjs';
import { tagsIn } from '../support/conversations/content.mjs';
import { OVERFLOWS } from '../support/conversations/overflow.mjs';
import { each, eachFormat } from '../support/promises/each.mjs';
import { POLICIES, Session, mentions, refusal } from '../support/promises/session.mjs';

const LONG = 'Follow the rules of the ledger to the letter. '.repeat(250);

eachFormat('a system prompt and tools that pass the ceiling fail at once, with the sizes', async (format) => {
  const [summarize, classify] = [recorded(goodSummary), recorded(() => 'resolved')];
  const session = new Session(format, { system: LONG, summarize, classify }).skip(10);
  session.tools = session.chat.writer.tools(['read_file'], LONG);
  await assert.rejects(session.send(), refusal('cannot_fit', /^(?=.*\b4,?000\b)(?=.*(system|pinned))(?=.*tools)/is));
  assert.equal(summarize.requests.length + classify.requests.length, 0);
  session.tools = undefined;
  if (format !== 'openai-chat') await session.send();
});

eachFormat('a task that passes the ceiling is refused, not cut', async (format) => {
  await assert.rejects(new Session(format, { task: LONG + LONG }).send(), refusal('cannot_fit', /pinned|task/i));
});

eachFormat('one 500,000-token result keeps its head and tail, is cut once and can be recalled', async (format) => {
  const session = new Session(format, { policy: 'threshold', maxTokens: 20_000 }).skip(1);
  const { chat, compactor } = session;
  const huge = chat.call({ size: 42_000 });
  session.step({ calls: [huge] });
  const { messages, report } = await session.send();
  const { ref } = report.removed.find((entry) => entry.how === 'shortened');
  assert.ok(tagsIn(huge.result).every((tag) => mentions(messages, tag)));
  assert.ok(mentions(messages, ref));
  assert.ok(compactor.recall(chat.history, ref).includes(huge.result));
  await session.work(2);
  assert.equal(session.reports.slice(1).filter((later) => later.compacted).length, 0);
});

for (const style of ['cjk', 'hex', 'minified', 'emoji']) {
  eachFormat(`the ceiling holds for ${style} text`, async (format) => {
    const session = new Session(format, { policy: 'threshold', threshold: 4000 });
    await session.work(30, () => ({ calls: [session.chat.call({ style, size: 12 })] }));
    assert.ok(session.compactions > 0);
  });
}

eachFormat('cached tokens are counted once', async (format) => {
  const next = async (cached) => {
    const session = new Session(format, { maxTokens: 20_000 }).skip(6);
    const { report } = await session.send();
    await session.observe(report.tokens, cached);
    assert.equal(session.compactor.metrics().turns.at(-1).cachedTokens, cached);
    return (await session.skip(1).send()).report.tokens;
  };
  assert.equal(await next(1100), await next(0));
});

eachFormat('the ceiling holds by the count of a provider that reports twice ours', async (format) => {
  const session = new Session(format, { policy: 'threshold', threshold: 8000, maxTokens: 8000 });
  for (let turn = 0; turn < 40; turn++) {
    const billed = 2 * session.checker.count(await session.skip(1).send());
    assert.ok(billed <= 8000, `${billed} tokens at turn ${turn}`);
    await session.observe(billed);
  }
  assert.ok(session.compactions > 0);
});

eachFormat('usage from before the last compaction does not cause another', async (format) => {
  const session = new Session(format, { policy: 'threshold', maxTokens: 40_000 }).skip(60);
  const before = await session.send();
  const after = await session.send({ force: true });
  await session.observe(before.report.tokens);
  const { report } = await session.skip(1).send();
  assert.ok(after.report.compacted && !report.compacted);
  assert.ok(report.tokens < before.report.tokens / 2, `${report.tokens} tokens follow ${after.report.tokens}`);
});

each(OVERFLOWS, "a provider's overflow error makes this and later requests smaller", async (overflow) => {
  const session = new Session('openai-chat', { policy: 'threshold', maxTokens: 40_000 }).skip(30);
  const refused = session.checker.count(await session.send());
  const error = overflow(refused, refused - 500);
  assert.ok(isContextOverflow(error));
  assert.equal((await session.send({ overflow: error })).report.cause, 'overflow');
  if (error.status === 413) return;
  session.restore();
  // A limit that the error did not state lapses sooner.
  const requests = error.message.includes(refused - 500) ? 60 : 20;
  for (let turn = 0; turn < requests; turn++) assert.ok(session.checker.count(await session.skip(1).send()) < refused);
});

eachFormat('overflow errors in a row end in cannot_fit, not in a loop', async (format) => {
  const session = new Session(format).skip(8);
  await session.send();
  const retry = async () => {
    for (let attempt = 0; attempt < 30; attempt++) await session.send({ overflow: OVERFLOWS.bedrock() });
  };
  await assert.rejects(retry, refusal('cannot_fit'));
});

test('other errors are not taken for an overflow', () => {
  const throttled = Object.assign(new Error('Too many tokens, please wait before trying again.'), { status: 429 });
  for (const error of [throttled, new Error('Invalid API key'), undefined, null, 400]) assert.equal(isContextOverflow(error), false);
});

eachFormat('reserveTokens is left free', async (format) => {
  const session = new Session(format, { maxTokens: 10_000, reserveTokens: 7500 });
  await session.work(15);
  assert.ok(session.compactions > 0);
});

eachFormat('a reserve that turns out to be unused does not make later text look smaller', async (format) => {
  const session = new Session(format, { reserveTokens: 1000 });
  await session.observe(session.checker.count(await session.send()));
  session.step({ calls: [session.chat.call({ size: 400 })] });
  assert.ok((await session.send()).report.removed.length > 0);
});

eachFormat('a lower ceiling in mid-run holds at once, and a higher one changes nothing', async (format) => {
  const session = new Session(format, { policy: 'threshold', maxTokens: 12_000 }).skip(60);
  await session.work(12);
  session.restore({ maxTokens: 2000 });
  assert.ok((await session.send()).report.compacted);
  session.restore({ maxTokens: 50_000 });
  assert.ok(!(await session.skip(1).send()).report.compacted);
});

each({ anthropic: ['anthropic', 'claude-opus-5-5'], 'ai-sdk': ['ai-sdk', 'gpt-6.1-sol'], chat: ['openai-chat', 'anthropic/claude-sonnet-5-5'] }, 'a change of model in mid-run keeps the record', async ([format, model]) => {
  const session = new Session(format, { policy: 'threshold', maxTokens: 8000, summarize: goodSummary }).skip(40);
  const before = await session.send();
  session.restore({ model });
  const after = await session.send();
  assert.notEqual(before.report.record.summary, '');
  assert.equal(after.report.record.summary, before.report.record.summary);
  await session.work(25);
});

each(['a', ' ', '\n', '订'].map((character) => JSON.stringify(character)), 'a million identical characters cost near-linear work', async (json) => {
  const workFor = async (length, counted = true) => {
    let characters = 0;
    const count = (text) => {
      characters += text.length;
      return Math.ceil(text.length / 4);
    };
    const chat = new Conversation('openai-chat');
    chat.user();
    chat.step({ calls: [chat.call({ result: JSON.parse(json).repeat(length) })] });
    const compactor = createCompactor({ format: chat.format, model: chat.model, maxTokens: 2000, tokenizer: counted ? { count } : undefined });
    const { messages } = await compactor.compact(chat.history);
    assert.ok(JSON.stringify(messages).length < 500_000);
    return characters;
  };
  assert.ok((await workFor(1_000_000)) < 15 * (await workFor(100_000)));
  await workFor(1_000_000, false);
});

each(POLICIES, '2,000 turns of plain chat keep the promises', async (policy) => {
  const session = new Session('openai-chat', { policy, summarize: goodSummary });
  for (let turn = 1; turn <= 2000; turn++) {
    session.chat.answer(session.chat.text(3));
    session.chat.user();
    if (turn % 10 === 0) await session.send();
  }
  session.assertUntouched();
  assert.ok(session.compactions > 20);
});

each(['openai-chat', 'anthropic'], 'large results beside pinned messages are shortened rather than ending the conversation', async (format) => {
  const session = new Session(format, { maxTokens: 6000, pin: (message) => message.role === 'assistant' && JSON.stringify(message).includes('PLAN') });
  const { report } = await session.work(12, () => ({ text: `PLAN ${session.chat.tag()}`, calls: [session.chat.call({ size: 60 })] }));
  assert.ok(report.removed.some(({ how }) => how === 'shortened'));
});
