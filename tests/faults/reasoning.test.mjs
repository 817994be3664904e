// Reasoning and opaque content. The checker holds each provider's rule; these tests lead the engine to it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { WRITERS } from '../support/conversations/writers.mjs';
import { each, eachFormat } from '../support/promises/each.mjs';
import { Session, mentions } from '../support/promises/session.mjs';
import { unmarked } from '../support/promises/view.mjs';

const CARRY_CLAUDE = ['anthropic', 'ai-sdk', 'ai-sdk-ui'];
const BINDING = 'claude-opus-5-5';

const think = (session, turns) => session.work(turns, () => ({ reasoning: session.chat.text() }));
const signaturesSent = ({ chat, last }) => chat.events.filter(({ signature }) => signature && mentions(last.messages, signature)).length;

each(CARRY_CLAUDE, 'bound thinking is stripped at a compaction, for good, and new thinking is kept', async (format) => {
  const session = new Session(format, { model: BINDING, policy: 'threshold', maxTokens: 20_000 });
  await think(session, 8);
  assert.equal(signaturesSent(session), 8);
  await session.send({ force: true });
  assert.equal(signaturesSent(session), 0);
  session.restore();
  await think(session, 2);
  assert.equal(signaturesSent(session), 2);
});

each(CARRY_CLAUDE, 'thinking after an edited message is stripped', async (format) => {
  const session = new Session(format, { model: BINDING });
  await think(session, 4);
  session.edit(1, { inPlace: true });
  await session.send();
  assert.ok(signaturesSent(session) <= 1);
});

each(['claude-sonnet-4-6', 'claude-opus-4-8'], 'thinking that is not bound stays in the recent turns', async (model) => {
  const session = new Session('anthropic', { model, policy: 'threshold', maxTokens: 20_000 });
  await think(session, 8);
  assert.ok((await session.send({ force: true })).report.compacted);
  assert.equal(signaturesSent(session), 3);
});

test('an unknown Claude model is taken to bind its thinking', async () => {
  const session = new Session('anthropic', { model: 'claude-ballad-9', policy: 'threshold', maxTokens: 20_000 });
  await think(session, 8);
  await session.send({ force: true });
  assert.equal(signaturesSent(session), 0);
});

test('stripping a message that holds only thinking leaves no empty message', async () => {
  const session = new Session('anthropic', { model: BINDING, policy: 'threshold', maxTokens: 20_000 });
  await think(session, 6);
  session.step({ reasoning: 'Cut off while thinking.', calls: [] }).messages[0].content.push({ type: 'redacted_thinking', data: 'cmVkYWN0ZWQ=' });
  session.chat.user();
  const { messages } = await session.send({ force: true });
  assert.ok(!mentions(messages, 'redacted_thinking'));
});

each(['openai-responses', 'gemini'], 'reasoning stays with the step that it signs', async (format) => {
  const session = new Session(format);
  const { messages } = await think(session, 30);
  assert.ok(session.compactions > 0);
  assert.ok(mentions(messages, session.chat.events.at(-1).signature));
});

test('every assistant message keeps its reasoning_content for DeepSeek', async () => {
  const session = new Session('openai-chat', { model: 'deepseek-flash', tools: WRITERS['openai-chat'].tools(['read_file'], 'Reads.') });
  const { messages } = await think(session, 30);
  assert.ok(session.compactions > 0);
  assert.ok(messages.some((message) => message.reasoning_content));
});

eachFormat('opaque and server content is passed through whole or dropped whole', async (format) => {
  const session = new Session(format, { maxTokens: 8000 });
  const blob = (turn) => `${turn}b3BhcXVl`.repeat(60);
  const { messages } = await session.work(30, (turn) => ({ opaque: blob(turn), server: blob(turn + 100) }));
  assert.ok(mentions(messages, blob(29)));
  assert.ok(!mentions(messages, blob(0).slice(0, 40)));
});

eachFormat('opaque content beside a huge result is not shortened with it', async (format) => {
  const session = new Session(format);
  const opaque = 'b3BhcXVl'.repeat(100);
  session.step({ opaque, calls: [session.chat.call({ size: 2000 })] });
  assert.ok(mentions((await session.send()).messages, opaque));
});

const SERVER_SUMMARY = 'What the server kept. '.repeat(40);
const SERVER_COMPACTIONS = {
  anthropic: { role: 'assistant', content: [{ type: 'compaction', content: SERVER_SUMMARY, signature: 'c2lnbmVk' }] },
  'openai-responses': { type: 'compaction', id: 'cmp_1', encrypted_content: SERVER_SUMMARY },
  'ai-sdk': { role: 'assistant', content: [{ type: 'text', text: SERVER_SUMMARY, providerOptions: { anthropic: { type: 'compaction' } } }] },
};

each(Object.keys(SERVER_COMPACTIONS), 'a server-side compaction block is first and unchanged, or gone', async (format) => {
  const session = new Session(format);
  session.chat.events.unshift({ kind: 'answer', messages: [SERVER_COMPACTIONS[format]] });
  assert.deepEqual(unmarked((await session.send()).messages[0]), SERVER_COMPACTIONS[format]);
  const { messages } = await session.work(30);
  assert.ok(session.compactions > 0);
  if (mentions(messages, 'What the server kept.')) assert.deepEqual(unmarked(messages[0]), SERVER_COMPACTIONS[format]);
});

test('Responses items that change later behaviour outlast a compaction', async () => {
  const session = new Session('openai-responses').skip(1);
  const lasting = [
    { type: 'configuration_update', reasoning: { effort: 'high' } },
    { type: 'additional_tools', role: 'developer', tools: WRITERS['openai-responses'].tools(['deploy'], 'Deploys.') },
  ];
  session.chat.events.push({ kind: 'system', messages: lasting });
  const { messages, report } = await session.skip(30).send();
  assert.ok(report.compacted);
  assert.deepEqual(messages.filter((item) => lasting.includes(item)), lasting);
});

test('a reply that was regenerated on another prefix, then chosen again, loses its thinking', async () => {
  const session = new Session('anthropic', { model: 'claude-opus-5-5', maxTokens: 50_000 }).skip(20);
  await session.send();
  await session.observe();
  const { signature } = session.step({ reasoning: 'The parser comes first.' });
  const withFirstReply = session.rewind(-1);
  assert.ok((await session.send({ force: true })).report.compacted);
  session.chat.events = withFirstReply;
  assert.ok(!mentions((await session.send()).messages, signature));
});
