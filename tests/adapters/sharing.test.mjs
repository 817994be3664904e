// What one wrapped model reuses between requests, and what it must not.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { generateText, isStepCount } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { modelCallbacks, withCompaction } from 'context-compactor/ai-sdk';
import { modelCallbacks as langchainCallbacks } from 'context-compactor/langchain';
import { AIMessage } from 'langchain';
import { SUMMARY, chat } from '../fetch/histories.mjs';

const user = (content) => ({ role: 'user', content });
const agent = (content) => ({ role: 'assistant', content });
const named = (conversation) => ({ providerOptions: { contextCompactor: { conversation } } });
const sizeOf = (prompt) => Math.ceil(JSON.stringify(prompt).length / 4.5);

function mock({ content = () => [{ type: 'text', text: 'Fine.' }], tokens = sizeOf } = {}) {
  return new MockLanguageModelV4({
    modelId: 'claude-sonnet-4-6',
    async doGenerate({ prompt }) {
      const parts = content(prompt);
      const unified = parts[0].type === 'tool-call' ? 'tool-calls' : 'stop';
      return { content: parts, finishReason: { unified, raw: unified }, usage: { inputTokens: { total: tokens(prompt) }, outputTokens: { total: 2 } }, warnings: [] };
    },
  });
}

/** `summariesFor(call)` gives how many summaries that call bought. */
function shared(options, inner = mock()) {
  let summaries = 0;
  const reports = [];
  const { model, tools } = withCompaction(inner, { maxTokens: 4_000, summarize: () => (summaries++, SUMMARY), onReport: (report) => reports.push(report), ...options });
  async function summariesFor(call) {
    const before = summaries;
    await generateText({ model, ...call });
    return summaries - before;
  }
  return { model, tools, reports, summariesFor };
}

test('a state is not reused after any difference in what it was made from', async () => {
  const file = (middle) => ({ type: 'file', mediaType: 'image/png', data: Buffer.concat([Buffer.alloc(2e6), Buffer.from(middle), Buffer.alloc(2e6)]) });
  const call = (instructions, middle, turns) => ({ instructions, messages: chat(turns).with(2, user([{ type: 'text', text: 'See this.' }, file(middle)])) });
  const { summariesFor } = shared();
  assert.equal(await summariesFor(call('Serve account 1', 'a', 30)), 1);
  assert.equal(await summariesFor(call('Serve account 1', 'a', 31)), 0);
  assert.equal(await summariesFor(call('Serve account 2', 'a', 31)), 1);
  assert.equal(await summariesFor(call('Serve account 1', 'b', 31)), 1);
});

test('an edit many turns back starts from the compaction before it', async () => {
  const { summariesFor, reports } = shared({ maxTokens: 8_000, policy: 'threshold', threshold: 6_000 });
  assert.equal(await summariesFor({ messages: chat(60) }), 1);
  for (let turns = 61; turns < 70; turns++) assert.equal(await summariesFor({ messages: chat(turns) }), 0);
  assert.equal(await summariesFor({ messages: chat(62).with(-1, user('Edited')) }), 0);
  assert.ok(reports.at(-1).record.summary.includes(SUMMARY));
});

test('a named conversation keeps its state when its instructions change, and shares it with no other', async () => {
  const inner = mock();
  const { model, summariesFor } = shared({}, inner);
  const [messages, chatId] = [chat(30), 'a'];
  await generateText({ model, messages, providerOptions: { contextCompactor: { conversation: chatId } } });
  assert.equal(await summariesFor({ instructions: 'It is late.', messages: chat(31), ...named('a') }), 0);
  assert.equal(await summariesFor({ instructions: 'It is late.', messages: chat(31), ...named('b') }), 1);
  assert.equal(await summariesFor({ instructions: 'It is late.', messages: chat(31) }), 1);
  assert.doesNotMatch(JSON.stringify(inner.doGenerateCalls), /contextCompactor/);
  for (const name of ['', 7, undefined]) await assert.rejects(summariesFor({ prompt: 'Hello', ...named(name) }), { code: 'invalid_options' });
});

test('what usage taught stays with the one sender who has the reply', async () => {
  async function tokensAfter(senders, reply) {
    const { summariesFor, reports } = shared({ maxTokens: 100_000 }, mock({ tokens: (prompt) => Math.round(sizeOf(prompt) * 1.5) }));
    for (let sender = 0; sender < senders; sender++) await summariesFor({ messages: chat(20) });
    await summariesFor({ messages: [...chat(20), agent(reply), user('Go on.')] });
    return reports.at(-1).tokens;
  }
  const untaught = await tokensAfter(0, 'Fine.');
  assert.ok((await tokensAfter(1, 'Fine.')) > untaught * 1.2);
  assert.equal(await tokensAfter(2, 'Fine.'), untaught);
  assert.equal(await tokensAfter(1, 'Good.'), await tokensAfter(0, 'Good.'));
});

test('a summary made in the background serves a later turn', async () => {
  const jobs = [];
  const { summariesFor, reports } = shared({ maxTokens: 20_000, policy: 'threshold', threshold: 4_000, background: { waitUntil: (job) => jobs.push(job) } });
  await summariesFor({ messages: chat(40) });
  assert.equal(reports[0].cause, 'preparing');
  await Promise.all(jobs);
  assert.equal(await summariesFor({ messages: chat(41) }), 0);
  assert.ok(reports[1].record.summary.includes(SUMMARY));
});

test('the recall tool follows references, whatever the SDK did to the messages on their way', async () => {
  const call = (toolCallId) => ({ type: 'tool-call', toolCallId, toolName: 'look', input: {} });
  const result = (toolCallId) => ({ role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName: 'look', output: { type: 'text', value: `Result ${toolCallId}` } }] });
  const messages = chat(40).toSpliced(1, 0, agent([call('a'), call('b')]), result('a'), result('b'));
  let query;
  const inner = mock({ content: (prompt) => [prompt.at(-1).role === 'tool' ? { type: 'text', text: 'Done.' } : { type: 'tool-call', toolCallId: 'r', toolName: 'recall_context', input: JSON.stringify({ query: query() }) }] });
  const { model, tools, reports } = shared({}, inner);
  for (const count of [0, 2, 1]) {
    const instructions = Array.from({ length: count }, (_, index) => ({ role: 'system', content: `Rule ${index}` }));
    for (const [place, text] of [[5, /^Answer 1 on tea/], [6, /^Question 2 on tea/]]) {
      query = () => reports.at(-1).removed.find(({ index }) => index === count + place).ref;
      const { steps } = await generateText({ model, tools, instructions, messages, stopWhen: isStepCount(2) });
      assert.match(steps[0].toolResults[0].output, text);
    }
  }
});

test('the ready-made summariser leaves room for thinking, unless the window has none', async () => {
  const limits = [];
  const inner = mock();
  const generate = inner.doGenerate;
  inner.doGenerate = (call) => (limits.push(call.maxOutputTokens) === 1 ? Promise.reject(new Error("This model's maximum context length is 4096 tokens.")) : generate(call));
  assert.equal((await modelCallbacks(inner).summarize({ prompt: 'Summarise.', maxTokens: 500 })).text, 'Fine.');
  assert.ok(limits[0] > 2_000 && limits[1] === 500, String(limits));
});

test("LangChain's summariser passes on each provider's word for a reply that was cut off", async () => {
  for (const response_metadata of [{ stopReason: 'max_tokens' }, { messageStop: { stopReason: 'max_tokens' } }, { finishReason: 'MAX_TOKENS' }, { done_reason: 'length' }, { status: 'incomplete' }]) {
    const { summarize } = langchainCallbacks({ invoke: async () => new AIMessage({ content: 'Goal: check the', response_metadata }) });
    assert.match((await summarize({ prompt: 'Summarise.' })).finishReason, /max_tokens|length|incomplete/i);
  }
});
