import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ChatAnthropic } from '@langchain/anthropic';
import { Command, MemorySaver } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { createCompactor } from 'context-compactor';
import { compactionMiddleware, modelCallbacks } from 'context-compactor/langchain';
import { AIMessage, HumanMessage, SystemMessage, ToolMessage, anthropicPromptCachingMiddleware, createAgent, createMiddleware, humanInTheLoopMiddleware, providerStrategy, tool, toolStrategy } from 'langchain';
import { z } from 'zod';
import { description, input, instructions, readLog, task } from '../../examples/log.ts';
import { CEILING, agentRequests, assertCompactedRun, providerFor } from '../support/agent-run.mjs';
import { SUMMARY, isCallback, isClassify, isSummary, syntheticModel } from '../support/provider/synthetic-model.mjs';

process.env.LANGSMITH_TRACING = 'false';

const readLogTool = tool(readLog, { name: 'read_log', description, schema: input });
const claude = ({ url }, model = 'claude-sonnet-4-6') => new ChatAnthropic({ model, anthropicApiUrl: url, apiKey: 'synthetic' });
const gpt = ({ url }, useResponsesApi) => new ChatOpenAI({ model: 'gpt-5.4-mini', useResponsesApi, apiKey: 'synthetic', configuration: { baseURL: url } });
const thread = (thread_id) => ({ configurable: { thread_id }, recursionLimit: 200 });
const stateOf = async (agent, id) => (await agent.graph.getState(thread(id))).values._compactor;
const restored = (state) => createCompactor({ format: 'ai-sdk', model: 'claude-sonnet-4-6', state });
const remember = (fact) => ({ name: 'remember_fact', input: { fact } });
const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

function agentAt(provider, options = {}, { before = [], ...settings } = {}) {
  const { summarize } = modelCallbacks(claude(provider, 'claude-haiku-5-5'));
  const middleware = [...before, compactionMiddleware({ maxTokens: CEILING, summarize, ...options })];
  return createAgent({ model: claude(provider), systemPrompt: instructions, middleware, checkpointer: new MemorySaver(), ...settings });
}

const chat = (turns, topic = 'tea') => [
  new HumanMessage('Hello'),
  ...Array.from({ length: turns }, (_, turn) => [
    new AIMessage(`Answer ${turn} on ${topic}. ${'This synthetic sentence only takes up room in the window. '.repeat(12)}`),
    new HumanMessage(`Question ${turn + 1} on ${topic}?`),
  ]).flat(),
];

const MODELS = {
  ChatAnthropic: claude,
  'ChatOpenAI on Chat Completions': (provider) => gpt(provider, false),
  'ChatOpenAI on Responses': (provider) => gpt(provider, true),
  'a model named by a string'(provider) {
    Object.assign(process.env, provider.env);
    return 'anthropic:claude-sonnet-4-6';
  },
};

for (const [name, modelAt] of Object.entries(MODELS)) {
  test(`${name}: a long run compacts, and the checkpoint keeps the originals`, async (t) => {
    const provider = await providerFor(t);
    const agent = agentAt(provider, { tools: true }, { model: modelAt(provider), tools: [readLogTool] });
    const result = await agent.invoke({ messages: task }, thread('a'));

    assertCompactedRun(provider, result.messages.at(-1).text);
    assert.deepEqual(Object.keys(result), ['messages']);
    const pages = result.messages.filter((message) => message.name === 'read_log');
    assert.deepEqual(pages.map(({ content }) => content), Array.from({ length: 30 }, (_, index) => readLog({ page: index + 1 })));
    assert.doesNotMatch(JSON.stringify(result.messages), /cache_control/);
    const { turns } = restored(await stateOf(agent, 'a')).metrics();
    assert.deepEqual(turns.map((turn) => turn.cachedTokens), agentRequests(provider).map(({ cached }) => cached));
  });
}

test('a streamed run with signed thinking stays valid, and streams no summary', async (t) => {
  const provider = await providerFor(t, { reply: (request) => ({ ...syntheticModel(request), thinking: !isCallback(request) && 'Thinking it over.' }) });
  const agent = agentAt(provider, {}, { model: claude(provider, 'claude-sonnet-5-5'), tools: [readLogTool] });
  let streamed = '';
  for await (const [chunk] of await agent.stream({ messages: task }, { ...thread('a'), streamMode: 'messages' })) streamed += chunk.text;
  assert.match(streamed, /Done\.$/);
  assert.ok(provider.requests.some(isSummary));
  assert.ok(!streamed.includes(SUMMARY));
  assert.ok(agentRequests(provider).every(({ tokens }) => tokens <= CEILING));
});

test('one agent keeps its threads apart, and another agent resumes them from the checkpoint', async (t) => {
  const topics = ['tea', 'rice', 'salt', 'figs'];
  const topicsIn = (text) => topics.filter((topic) => text.includes(`on ${topic}`));
  const provider = await providerFor(t, { reply: (request) => ({ text: isCallback(request) ? `${SUMMARY} It was on ${topicsIn(request.text)}.` : 'Noted.' }) });
  const checkpointer = new MemorySaver();
  const [first, second] = [1, 2].map(() => agentAt(provider, { maxTokens: 4_000 }, { checkpointer }));

  await Promise.all(topics.map((topic) => first.invoke({ messages: chat(30, topic) }, thread(topic))));
  await Promise.all(topics.map((topic) => second.invoke({ messages: 'And then?' }, thread(topic))));

  assert.ok(provider.requests.every(({ text }) => topicsIn(text).length === 1));
  assert.equal(provider.requests.filter(isSummary).length, topics.length);
  assert.ok(agentRequests(provider).every(({ text }) => text.includes(SUMMARY)));
});

test('an overflow is retried once', async (t) => {
  const small = await providerFor(t, { window: 5_000 });
  const { messages } = await agentAt(small, { maxTokens: 100_000, summarize: undefined }).invoke({ messages: chat(30) }, thread('a'));
  assert.match(messages.at(-1).text, /Question 30/);
  assert.equal(small.overflows.length, 1);

  const full = await providerFor(t, { reply: () => ({ overflow: true }) });
  await assert.rejects(agentAt(full, { maxTokens: 100_000, summarize: undefined }).invoke({ messages: chat(30) }, thread('a')), /too long/);
  assert.equal(full.overflows.length, 2);
});

test('facts from parallel calls are all kept, unless a person rejects one', async (t) => {
  const calls = ['Kept one.', 'Kept two.'].map(remember);
  const provider = await providerFor(t, { reply: ({ lastCall, lastText }) => (lastText === 'Start' && !lastCall ? { calls } : { text: SUMMARY }) });
  async function factsAfter(agent, ...inputs) {
    const reports = [];
    const run = agent((report) => reports.push(report));
    for (const next of inputs) await run.invoke(next, thread('a'));
    await run.invoke({ messages: chat(60) }, thread('a'));
    assert.ok(reports.at(-1).compacted, reports.at(-1).reason);
    return reports.at(-1).record.facts;
  }
  assert.deepEqual(await factsAfter((onReport) => agentAt(provider, { tools: true, maxTokens: 4_000, onReport }), { messages: 'Start' }), ['Kept one.', 'Kept two.']);

  const before = [humanInTheLoopMiddleware({ interruptOn: { remember_fact: true } })];
  const rejection = new Command({ resume: { decisions: [{ type: 'reject' }, { type: 'reject' }] } });
  assert.deepEqual(await factsAfter((onReport) => agentAt(provider, { tools: true, maxTokens: 4_000, onReport }, { before }), { messages: 'Start' }, rejection), []);
});

test('a structured response comes through, with the state saved', async (t) => {
  const provider = await providerFor(t, { reply: (request) => (isCallback(request) ? { text: SUMMARY } : { calls: [{ name: request.toolNames[0], input: { verdict: 'fine' } }] }) });
  const agent = agentAt(provider, { maxTokens: 4_000 }, { responseFormat: toolStrategy(z.object({ verdict: z.string() })) });
  const { structuredResponse, messages } = await agent.invoke({ messages: chat(30) }, thread('a'));
  assert.deepEqual(structuredResponse, { verdict: 'fine' });
  assert.equal(messages.length, chat(30).length + 3);
  assert.equal(agentRequests(provider).length, 1);
  assert.equal(restored(await stateOf(agent, 'a')).metrics().compactionCount, 1);
});

test("a provider's own structured response comes through an outer middleware", async (t) => {
  const provider = await providerFor(t, { reply: () => ({ text: '{"verdict":"fine"}' }) });
  const before = [createMiddleware({ name: 'outer', wrapModelCall: (request, handler) => handler(request) })];
  const agent = agentAt(provider, {}, { before, model: gpt(provider, false), responseFormat: providerStrategy(z.object({ verdict: z.string() })) });
  const { structuredResponse, messages } = await agent.invoke({ messages: 'Hello' }, thread('a'));
  assert.deepEqual([structuredResponse, messages.length, provider.requests.length], [{ verdict: 'fine' }, 2, 1]);
});

test("the caller's own cache markers count against Anthropic's four", async (t) => {
  const provider = await providerFor(t);
  const block = (text) => [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];
  const markedTool = tool(readLog, { name: 'other', description, schema: input, extras: { cache_control: { type: 'ephemeral' } } });
  const cases = [
    [{ systemPrompt: new SystemMessage({ content: [...block('One.'), ...block('Two.')] }), tools: [markedTool] }, chat(30)],
    [{ systemPrompt: new SystemMessage({ content: block('One.') }), before: [anthropicPromptCachingMiddleware()] }, chat(30)],
    [{}, [...chat(30), new HumanMessage({ content: block('One.') }), new HumanMessage({ content: block('Two.') }), new HumanMessage('Three.')]],
  ];
  for (const [settings, messages] of cases) {
    await agentAt(provider, { maxTokens: 4_000 }, settings).invoke({ messages }, thread('a'));
    assert.equal(agentRequests(provider).at(-1).text.match(/cache_control/g).length, 4);
  }
});

test('a run whose results are all screenshots still hits the cache', async (t) => {
  const provider = await providerFor(t);
  const screenshot = (page) => [{ type: 'text', text: readLog(page) }, { type: 'image', data: PNG, mimeType: 'image/png' }];
  const agent = agentAt(provider, { maxTokens: 100_000, policy: 'threshold' }, { tools: [tool(screenshot, { name: 'read_log', description, schema: input })] });
  await agent.invoke({ messages: task }, thread('a'));
  const [before, after] = provider.requests.slice(-2);
  assert.equal(after.cached, before.tokens);
});

test("Claude on Bedrock gets cache points as blocks of their own, unless the caller places any", async () => {
  const model = { model: 'us.anthropic.claude-sonnet-4-6', getName: () => 'ChatBedrockConverse' };
  const point = { cachePoint: { type: 'default' } };
  const result = [new AIMessage({ content: '', tool_calls: [{ id: 'a', name: 'read_log', args: {} }] }), new ToolMessage({ tool_call_id: 'a', content: 'A page.' })];
  async function sentWith(system) {
    let sent;
    const request = { model, messages: [...chat(30), ...result], systemMessage: new SystemMessage({ content: system }), tools: [], state: {}, runtime: {} };
    await compactionMiddleware({ maxTokens: 4_000 }).wrapModelCall(request, ({ messages }) => ((sent = messages), new AIMessage('Fine.')));
    return sent;
  }
  const last = (await sentWith('Rules.')).at(-1);
  assert.deepEqual([last.tool_call_id, last.content], ['a', [{ type: 'text', text: 'A page.' }, point]]);
  assert.doesNotMatch(JSON.stringify(await sentWith([{ type: 'text', text: 'Rules.' }, point])), /cachePoint/);
});

test('with no checkpointer, facts come back from the history', async (t) => {
  const provider = await providerFor(t, { reply: ({ lastText, lastCall }) => (lastText === 'Start' && !lastCall ? { calls: [remember('Kept.')] } : { text: SUMMARY }) });
  const reports = [];
  const agent = agentAt(provider, { tools: true, onReport: (report) => reports.push(report) }, { checkpointer: undefined });
  const { messages } = await agent.invoke({ messages: 'Start' });
  await agent.invoke({ messages: [...messages, new HumanMessage('And then?')] });
  assert.deepEqual(reports.at(-1).record.facts, ['Kept.']);
});

test('modelCallbacks takes a name, summarises and classifies, and its cost is counted', async (t) => {
  const provider = await providerFor(t);
  Object.assign(process.env, provider.env);
  const agent = agentAt(provider, { maxTokens: 100_000, policy: 'threshold', threshold: 2_000, ...modelCallbacks('anthropic:claude-haiku-5-5') });
  await agent.invoke({ messages: chat(30) }, thread('a'));
  assert.deepEqual([provider.requests.filter(isClassify).length, provider.requests.filter(isSummary).length], [1, 1]);
  assert.ok(agentRequests(provider)[0].text.includes(SUMMARY));
  assert.ok(restored(await stateOf(agent, 'a')).metrics().cost.callbacks > 0);
});

test("the compactor's errors are the cause of LangChain's", async (t) => {
  const agent = agentAt(await providerFor(t), { maxTokens: 500 }, { systemPrompt: instructions.repeat(100) });
  await assert.rejects(agent.invoke({ messages: 'Hello' }, thread('a')), ({ cause }) => cause.code === 'cannot_fit');
});

test('an outer middleware may call the model twice in a step', async (t) => {
  const provider = await providerFor(t);
  const twice = createMiddleware({ name: 'twice', wrapModelCall: async (request, handler) => (await handler(request)) && handler(request) });
  const { messages } = await agentAt(provider, {}, { before: [twice] }).invoke({ messages: 'Hello' }, thread('a'));
  assert.deepEqual([messages.length, provider.requests.length], [2, 2]);
});

test('pins, images, oversized results and unanswered calls reach the provider in good form', async (t) => {
  const provider = await providerFor(t);
  const call = (id) => ({ id, name: 'read_log', args: { page: 1 } });
  const messages = [
    ...chat(30).with(9, new AIMessage({ content: 'A pinned answer.', additional_kwargs: { pinned: true } })),
    new AIMessage({ content: '', tool_calls: [call('huge'), call('lost'), call('also_lost')] }),
    new ToolMessage({ tool_call_id: 'huge', content: Array.from({ length: 60 }, (_, page) => readLog({ page })).join('\n') }),
    new HumanMessage({ content: [{ type: 'text', text: 'What is this?' }, { type: 'image', data: PNG, mimeType: 'image/png' }] }),
  ];
  await agentAt(provider, { pin: (message) => message.additional_kwargs.pinned === true }).invoke({ messages }, thread('a'));
  const [{ text, tokens }] = agentRequests(provider);
  assert.ok(tokens <= CEILING);
  for (const kept of ['A pinned answer.', 'What is this?', PNG, '"tool_use_id":"huge"', 'request 0-0 ']) assert.ok(text.includes(kept), kept);
});

test('bad options are refused at once', () => {
  for (const options of [{ maxToken: 1 }, { state: null }, { background: true }]) {
    assert.throws(() => compactionMiddleware(options), { code: 'invalid_options', message: new RegExp(Object.keys(options)[0]) });
  }
  assert.throws(() => modelCallbacks(Promise.resolve()), { code: 'invalid_options', message: /chat model/ });
});
