import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { ToolLoopAgent, convertToModelMessages, customProvider, generateText, isStepCount, readUIMessageStream, streamText, toUIMessageStream, tool } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { createCompactor } from 'context-compactor';
import { modelCallbacks, withCompaction } from 'context-compactor/ai-sdk';
import { description, input, instructions, readLog, task } from '../../examples/log.ts';
import { CEILING, agentRequests, assertCompactedRun, providerFor } from '../support/agent-run.mjs';
import { FACT, SUMMARY, isCallback, isClassify, isSummary, syntheticModel, tidyingModel } from '../support/provider/synthetic-model.mjs';

const read_log = tool({ description, inputSchema: input, execute: readLog });
const stopWhen = isStepCount(50);
const anthropicAt = ({ url }) => createAnthropic({ baseURL: url, apiKey: 'synthetic' });
const openaiAt = ({ url }) => createOpenAI({ baseURL: url, apiKey: 'synthetic' });

const MODELS = {
  anthropic: (provider) => anthropicAt(provider)('claude-sonnet-4-6'),
  'openai chat': (provider) => openaiAt(provider).chat('gpt-5.4-mini'),
  'openai responses': (provider) => openaiAt(provider).responses('gpt-6.1-sol'),
};
const CALLS = {
  generateText,
  async streamText(options) {
    const result = streamText({ ...options, onError() {} });
    for await (const part of result.stream) if (part.type === 'error') throw part.error;
    return { text: await result.text, responseMessages: await result.responseMessages };
  },
};

/** A chat of `turns` exchanges that ends on a question. */
const chat = (turns, topic = 'tea') =>
  Array.from({ length: turns }, (_, turn) => [
    { role: 'assistant', content: `Answer ${turn} on ${topic}. ${'This synthetic sentence only takes up room in the window. '.repeat(12)}` },
    { role: 'user', content: `Question ${turn + 1} on ${topic}?` },
  ]).flat().toSpliced(0, 0, { role: 'user', content: 'Hello' });

for (const [callName, call] of Object.entries(CALLS)) {
  for (const [modelName, modelAt] of Object.entries(MODELS)) {
    test(`${callName} with ${modelName} compacts a long run, observes usage and keeps the originals`, async (t) => {
      const provider = await providerFor(t);
      const compactor = createCompactor({ format: 'ai-sdk', model: modelAt(provider).modelId, maxTokens: CEILING });
      const { model, tools } = withCompaction(modelAt(provider), { compactor });
      const providerOptions = { openai: { store: call === generateText } };
      const { text, responseMessages } = await call({ model, instructions, prompt: task, tools: { read_log, ...tools }, stopWhen, providerOptions });

      assertCompactedRun(provider, text);
      assert.deepEqual(compactor.metrics().turns.map((turn) => turn.cachedTokens), provider.requests.map(({ cached }) => cached));
      const pages = responseMessages.flatMap(({ content }) => content).filter((part) => part.output && part.toolName === 'read_log');
      assert.deepEqual(pages.map(({ output }) => output.value), Array.from({ length: 30 }, (_, index) => readLog({ page: index + 1 })));
      assert.doesNotMatch(JSON.stringify(responseMessages), /cacheControl/);
    });

    test(`${callName} with ${modelName} retries once after an overflow`, async (t) => {
      const small = await providerFor(t, { window: 5_000 });
      assert.match((await call({ model: withCompaction(modelAt(small)).model, messages: chat(30) })).text, /Question 30/);
      assert.equal(small.overflows.length, 1);

      const full = await providerFor(t, { reply: () => ({ overflow: true }) });
      await assert.rejects(call({ model: withCompaction(modelAt(full)).model, messages: chat(30) }));
      assert.equal(full.overflows.length, 2);
    });
  }
}

test('other errors pass through untouched', async (t) => {
  let tries = 0;
  const provider = await providerFor(t, { reply: () => ({ status: 401, try: ++tries }) });
  await assert.rejects(generateText({ model: withCompaction(MODELS.anthropic(provider)).model, prompt: 'Hello' }), { statusCode: 401 });
  assert.equal(tries, 1);
});

test('modelCallbacks summarises and classifies, and its cost is counted', async (t) => {
  const provider = await providerFor(t);
  const compactor = createCompactor({ format: 'ai-sdk', model: 'claude-sonnet-4-6', policy: 'threshold', threshold: 2_000, ...modelCallbacks(anthropicAt(provider)('claude-haiku-5-5')) });
  const { report } = await compactor.compact(chat(30));
  assert.deepEqual([provider.requests.filter(isClassify).length, provider.requests.filter(isSummary).length], [1, 1]);
  assert.ok(report.record.summary.includes(SUMMARY));
  assert.ok(compactor.metrics().cost.callbacks > 0);
});

test('stored state carries a conversation to another process', async (t) => {
  const provider = await providerFor(t);
  const anthropic = anthropicAt(provider);
  const store = new Map();
  async function reply(id, messages) {
    const compactor = createCompactor({ format: 'ai-sdk', model: 'claude-sonnet-4-6', maxTokens: 4_000, ...modelCallbacks(anthropic('claude-haiku-5-5')), state: store.get(id) });
    const { model } = withCompaction(anthropic('claude-sonnet-4-6'), { compactor });
    await generateText({ model, messages });
    store.set(id, compactor.state);
  }
  await reply('a', chat(30));
  await reply('a', chat(31));
  assert.equal(provider.requests.filter(isSummary).length, 1);
  const [first, second] = agentRequests(provider);
  assert.ok(second.text.includes(SUMMARY));
  assert.equal(second.cached, first.cached + first.written);
});

test('one agent keeps many runs apart, even with the same task and the same call ids', async (t) => {
  const provider = await providerFor(t, {
    reply(request) {
      const tenant = /tenant-\d/.exec(request.text)?.[0];
      const answer = syntheticModel(request);
      if (isCallback(request)) return { text: `${answer.text} ${tenant}` };
      const own = (input) => JSON.parse(JSON.stringify(input).replace('page 3.', `page 3. ${tenant}`));
      return { ...answer, calls: answer.calls?.map(({ name, input }) => ({ id: `${name}_${input.page ?? 0}`, name, input: own(input) })) };
    },
  });
  const { summarize } = modelCallbacks(anthropicAt(provider)('claude-haiku-5-5'));
  const run = (tenant, { model, tools }) => {
    const ownLog = tool({ description, inputSchema: input, execute: (page) => readLog(page).replaceAll('orders database', `${tenant} database`) });
    return new ToolLoopAgent({ model, instructions, tools: { read_log: ownLog, ...tools }, stopWhen }).generate({ prompt: task });
  };
  const compaction = () => withCompaction(MODELS.anthropic(provider), { maxTokens: CEILING, summarize });

  await run('tenant-0', compaction());
  const alone = provider.requests.splice(0).length;
  const [shared, tenants] = [compaction(), ['tenant-1', 'tenant-2', 'tenant-3', 'tenant-4']];
  const results = await Promise.all(tenants.map((tenant) => run(tenant, shared)));

  assert.deepEqual(results.map(({ text }) => [...new Set(text.match(/tenant-\d/g))].join()), tenants);
  assert.ok(provider.requests.every(({ text }) => new Set(text.match(/tenant-\d/g)).size <= 1));
  for (const tenant of tenants) assert.ok(provider.requests.findLast(({ text }) => text.includes(tenant)).text.includes(`page 3. ${tenant}`));
  assert.equal(provider.requests.length, alone * tenants.length, 'sharing buys no extra summary');
});

test('a shared model reuses a summary after an edit, and forgets the oldest conversation', async (t) => {
  const provider = await providerFor(t);
  const { summarize } = modelCallbacks(anthropicAt(provider)('claude-haiku-5-5'));
  const { model } = withCompaction(MODELS.anthropic(provider), { maxTokens: 4_000, summarize, maxConversations: 3 });
  async function summariesAfter(messages) {
    await generateText({ model, messages });
    return provider.requests.filter(isSummary).length;
  }
  const about = (topic, turns) => chat(turns, topic).with(0, { role: 'user', content: topic });
  assert.equal(await summariesAfter(about('tea', 30)), 1);
  assert.equal(await summariesAfter(about('rice', 30)), 2);
  assert.equal(await summariesAfter(about('tea', 31)), 2);
  assert.equal(await summariesAfter(about('tea', 31).with(-1, { role: 'user', content: 'Edited' })), 2);
  assert.equal(await summariesAfter(about('salt', 30)), 3);
  assert.equal(await summariesAfter(about('rice', 31)), 4);
});

test('a fact stays with the run that made it, even if another opens with the same words', async (t) => {
  const provider = await providerFor(t, {
    reply: ({ text, lastCall }) => (text.includes('Serve account 1') && !lastCall ? { calls: [{ name: 'remember_fact', input: { fact: 'Their plan is gold.' } }] } : { text: 'Hello.' }),
  });
  const reports = [];
  const { model, tools } = withCompaction(MODELS.anthropic(provider), { onReport: (report) => reports.push(report) });
  const hello = { role: 'user', content: 'Hello' };

  const { responseMessages } = await generateText({ model, tools, instructions: 'Serve account 1', messages: [hello] });
  for (const messages of [[hello], chat(1)]) {
    await generateText({ model, tools, instructions: 'Serve account 2', messages });
    assert.doesNotMatch(provider.requests.at(-1).text, /gold/);
  }
  await generateText({ model, tools, instructions: 'Serve account 1', messages: [hello, ...responseMessages] });
  assert.deepEqual(reports.map(({ record }) => record.facts), [[], [], [], ['Their plan is gold.']]);
});

test('facts come back from the history after a restart, unless their call failed', async (t) => {
  const provider = await providerFor(t);
  const exchange = (toolCallId, fact, type) => [
    { role: 'assistant', content: [{ type: 'tool-call', toolCallId, toolName: 'remember_fact', input: { fact } }] },
    { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName: 'remember_fact', output: { type, value: 'Remembered.' } }] },
  ];
  const reports = [];
  const { model, tools } = withCompaction(MODELS.anthropic(provider), { maxTokens: 4_000, onReport: (report) => reports.push(report) });
  await generateText({ model, tools, messages: chat(2, 'rice') });
  await generateText({ model, tools, messages: chat(30).toSpliced(1, 0, ...exchange('a', FACT, 'text'), ...exchange('b', 'Failed.', 'error-text')) });
  assert.ok(reports[1].compacted);
  assert.deepEqual(reports[1].record.facts, [FACT]);
});

for (const [modelName, modelAt] of Object.entries(MODELS)) {
  test(`a run with ${modelName} that is stored as a UI message carries on where it was`, async (t) => {
    const provider = await providerFor(t, { reply: tidyingModel });
    const { model, tools } = withCompaction(modelAt(provider), { maxTokens: CEILING });
    const stored = [];
    for (const text of [task, 'Tidy up', 'Thanks']) {
      stored.push({ id: text, role: 'user', parts: [{ type: 'text', text }] });
      const messages = await convertToModelMessages(stored);
      const { stream } = streamText({ model, instructions, messages, tools: { read_log, ...tools }, stopWhen, providerOptions: { openai: { store: false } } });
      const reply = (await Array.fromAsync(readUIMessageStream({ stream: toUIMessageStream({ stream }), terminateOnError: true }))).at(-1);
      stored.push(JSON.parse(JSON.stringify(reply)));
    }
    const [before, after] = provider.requests.slice(-2);
    assert.equal(after.lastText, 'Thanks');
    assert.ok(after.text.includes(FACT));
    assert.equal(after.cached, before.tokens);
  });
}

test('a stream that is aborted leaves the conversation and its summary usable', async (t) => {
  const abort = new AbortController();
  const provider = await providerFor(t, { reply: (request) => ({ ...syntheticModel(request), stall: !abort.signal.aborted && new Promise(() => {}) }) });
  const { summarize } = modelCallbacks(anthropicAt(provider)('claude-haiku-5-5'));
  const { model } = withCompaction(MODELS.anthropic(provider), { maxTokens: 4_000, summarize });
  for await (const { type } of streamText({ model, messages: chat(30), abortSignal: abort.signal }).stream) if (type === 'text-delta') abort.abort();
  assert.match((await CALLS.streamText({ model, messages: chat(30) })).text, /Question 30/);
  assert.deepEqual([agentRequests(provider).length, provider.requests.filter(isSummary).length], [2, 1]);
});

test('a model that is not in the table and reports no usage works with `maxTokens`', async () => {
  const usage = { inputTokens: { total: undefined, cacheRead: undefined }, outputTokens: { total: undefined }, raw: {} };
  const local = (text) => new MockLanguageModelV4({ modelId: 'local', doGenerate: { content: [{ type: 'text', text }], finishReason: { unified: 'stop', raw: 'stop' }, usage, warnings: [] } });
  assert.throws(() => withCompaction(local('Noted.')), { code: 'invalid_options', message: /maxTokens/ });
  const inner = local('Noted.');
  const { model } = withCompaction(inner, { maxTokens: 4_000, ...modelCallbacks(local(SUMMARY)) });
  assert.equal((await generateText({ model, messages: chat(30) })).text, 'Noted.');
  assert.ok(JSON.stringify(inner.doGenerateCalls[0].prompt).includes(SUMMARY));
});

test('a model may be named by a string', async (t) => {
  const provider = await providerFor(t);
  globalThis.AI_SDK_DEFAULT_PROVIDER = customProvider({ languageModels: { 'anthropic/claude-sonnet-4-6': MODELS.anthropic(provider) } });
  t.after(() => delete globalThis.AI_SDK_DEFAULT_PROVIDER);
  assert.match((await generateText({ model: withCompaction('anthropic/claude-sonnet-4-6').model, prompt: 'Hello' })).text, /Hello/);
});

test('bad options are refused at once', () => {
  const model = MODELS.anthropic({ url: 'http://127.0.0.1' });
  const compactor = createCompactor({ format: 'ai-sdk', maxTokens: 1_000 });
  for (const options of [{ maxToken: 1 }, { state: null }, { maxConversations: 0 }, { compactor, maxTokens: 1 }, { compactor: {} }]) {
    assert.throws(() => withCompaction(model, options), { code: 'invalid_options', message: new RegExp(Object.keys(options).at(-1)) });
  }
  for (const adapt of [withCompaction, modelCallbacks]) assert.throws(() => adapt(createAnthropic()), { code: 'invalid_options', message: /language model/ });
});
