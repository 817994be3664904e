// The prefix stays still, and cache markers go where the provider takes them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { each, eachFormat } from '../support/promises/each.mjs';
import { POLICIES, Session, mentions } from '../support/promises/session.mjs';
import { countMarkers } from '../support/promises/view.mjs';

const ROOMY = { policy: 'threshold', maxTokens: 40_000 };
const marker = (ttl) => ({ cache_control: { type: 'ephemeral', ...(ttl && { ttl }) } });
const systemBlocks = (...markers) => markers.map((fields, index) => ({ type: 'text', text: `Rule ${index}.`, ...fields }));
const labelled = (rows) => Object.fromEntries(rows.map((row) => [row.slice(0, 2).join(', '), row]));

for (const policy of POLICIES) {
  eachFormat(`under ${policy}, most requests extend the one before`, async (format) => {
    const session = new Session(format, { policy, maxTokens: 12_000 });
    await session.work(60, (turn) => ({ calls: [session.chat.call({ size: turn % 20 === 5 ? 1500 : 15 })] }));
    assert.ok(session.compactions > 0 && session.compactions <= 15, `${session.compactions} compactions in 61 requests`);
  });
}

const MARKED = labelled([
  ['anthropic', 'claude-sonnet-4-6', 'cache_control'],
  ['openai-chat', 'anthropic/claude-sonnet-4.6', 'cache_control'],
  ['ai-sdk', 'claude-sonnet-4-6', 'cacheControl'],
  ['ai-sdk-ui', 'claude-sonnet-4-6', 'cacheControl'],
  ['openai-chat', 'gpt-6.1-sol', 'prompt_cache_breakpoint'],
  ['openai-responses', 'gpt-6.1-sol', 'prompt_cache_breakpoint'],
]);

each(MARKED, 'markers are placed on copies and reported', async ([format, model, field]) => {
  const session = new Session(format, { ...ROOMY, model, task: 'Check the ledger with care. '.repeat(300) }).skip(20);
  const { messages, report } = await session.work(2);
  assert.ok(mentions(messages, field));
  assert.deepEqual(report.markers, [...messages.keys()].filter((index) => countMarkers(messages[index]) > 0));
  assert.equal(countMarkers(session.chat.history), 0);
});

const UNMARKED = labelled([
  ['openai-chat', 'gpt-5.4-mini'],
  ['openai-responses', 'gpt-5.4-mini'],
  ['gemini', 'gemini-3.8-flash'],
  ['anthropic', 'claude-sonnet-4-6', false],
]);

each(UNMARKED, "with no markers to place, the messages are the caller's own objects", async ([format, model, cache]) => {
  const session = new Session(format, { ...ROOMY, model, cache }).skip(20);
  const { messages } = await session.send();
  assert.deepEqual(session.chat.history.filter((message, index) => message !== messages[index]), []);
});

each([1, 2, 3, 4], "the caller's markers count toward the four", async (used) => {
  const session = new Session('anthropic', { ...ROOMY, system: systemBlocks(used > 1 && marker(), used > 3 && marker()) }).skip(20);
  session.tools = session.chat.writer.tools(['read_file'], 'Reads.').map((tool) => ({ ...tool, ...marker() }));
  if (used > 2) Object.assign(session.step().messages[1].content[0], marker());
  const { messages } = await session.work(25);
  const total = countMarkers([session.tools, session.system, messages]);
  assert.ok(used === 4 ? total === 4 : total > used, `${total} markers`);
});

test("our 1h markers never follow the caller's 5m marker", async () => {
  const session = new Session('anthropic', { ...ROOMY, cache: { ttl: '1h' }, system: systemBlocks(marker()) }).skip(20);
  assert.ok(countMarkers((await session.work(2)).messages) > 0);
});

test("our 5m markers never precede the caller's 1h marker", async () => {
  const session = new Session('anthropic', { ...ROOMY, task: 'Check the ledger with care. '.repeat(300) }).skip(20);
  Object.assign(session.step().messages[1].content[0], marker('1h'));
  assert.match(JSON.stringify((await session.work(2)).messages), /"ttl":"1h"/);
});

test('the asked lifetime is on our markers', async () => {
  const { messages } = await new Session('anthropic', { ...ROOMY, cache: { ttl: '1h' } }).skip(20).send();
  assert.match(JSON.stringify(messages.at(-1)), /"ttl":"1h"/);
});

test('a marker stays within reach of the last entry when many blocks arrive at once', async () => {
  const session = new Session('anthropic', ROOMY).skip(20);
  const written = (await session.send()).report.markers.at(-1);
  const { messages, report } = await session.skip(15).send();
  const blocksUpTo = (index) => messages.slice(written + 1, index + 1).flatMap((message) => message.content).length;
  assert.ok(report.markers.some((index) => index >= written && blocksUpTo(index) < 20));
});

test('the head is marked before a compaction, so that it still hits after one', async () => {
  const session = new Session('anthropic', { ...ROOMY, task: 'Check the ledger with care. '.repeat(300) });
  const before = await session.work(30);
  const after = await session.send({ force: true });
  assert.ok(after.report.compacted);
  assert.ok(before.report.markers.includes(0) && after.report.markers.includes(0));
});
