import assert from 'node:assert/strict';
import { test } from 'node:test';
import { GoogleGenAI } from '@google/genai';
import { compactingFetch } from 'context-compactor/fetch';
import { providerFor, sum } from '../support/agent-run.mjs';
import { violations } from '../support/validity.mjs';
import { CLIENTS, SYSTEM } from './clients.mjs';
import { SUMMARY, asksForSummary, chat } from './histories.mjs';

const maxTokens = 4_000;
const answerTo = (question) => `On "${question}". ${'This synthetic sentence only takes up room in the window. '.repeat(12)}`;
const reply = (request) => ({ text: asksForSummary(request) ? SUMMARY : answerTo(request.lastText.slice(-20)) });
const summaries = ({ requests }) => requests.filter(asksForSummary);
const turns = ({ requests }) => requests.filter((request) => !asksForSummary(request));

for (const [name, start] of Object.entries(CLIENTS)) {
  for (const stream of [false, true]) {
    const how = `${name}${stream ? ', streaming' : ''}`;

    test(`${how}: a long chat fits, is summarised over its cached prefix, and learns from usage`, async (t) => {
      const provider = await providerFor(t, { reply });
      const [reports, outcomes, passed] = [[], [], []];
      const ask = start(provider.url, compactingFetch({ maxTokens, onReport: (report) => reports.push(report), onOutcome: (outcome) => outcomes.push(outcome), onPassThrough: (event) => passed.push(event) }));
      const history = [];
      for (let turn = 0; turn < 50; turn++) {
        history.push({ role: 'user', content: `Question ${turn}?` });
        history.push({ role: 'assistant', content: await ask(history, { stream }) });
        assert.equal(history.at(-1).content, answerTo(provider.requests.at(-1).lastText.slice(-20)));
      }
      assert.deepEqual([passed, reports.flatMap(({ warnings }) => warnings), turns(provider).length, outcomes.length], [[], [], 50, 50]);
      assert.ok(turns(provider).every(({ tokens }) => tokens <= maxTokens));
      assert.ok(turns(provider).at(-1).text.includes(SUMMARY));
      assert.ok(summaries(provider).length <= reports.filter(({ compacted }) => compacted).length);
      assert.ok(sum(summaries(provider), 'cached') > sum(summaries(provider), 'tokens') / 2, 'summaries read the cache');
      assert.ok(Math.abs(reports[12].tokens / turns(provider)[12].tokens - 1) < 0.03, 'counts follow the usage');
      assert.ok(sum(outcomes, 'compactedBytes') < sum(outcomes, 'bytes') && outcomes.every(({ saving }) => Number.isFinite(saving)));
    });

    test(`${how}: an overflow is retried once`, async (t) => {
      const small = await providerFor(t, { reply, window: 5_000 });
      assert.match(await start(small.url, compactingFetch({ summaryModel: false }))(chat(30), { stream }), /This synthetic/);
      assert.equal(small.overflows.length, 1);
      if (name === 'AI SDK' && stream) return;

      const full = await providerFor(t, { reply: () => ({ overflow: true }) });
      await assert.rejects(start(full.url, compactingFetch({ summaryModel: false }))(chat(30), { stream }), /too long|context/);
      assert.equal(full.overflows.length, 2);
    });
  }
}

test("the decision to compact prices the own model's summary as a cache read, from the first one on", async () => {
  // Only a call that the cache does not serve pays the input price.
  const model = { prices: { input: 600, cacheRead: 0.3, cacheWrite: 3.75, output: 15 } };
  async function forecast(options) {
    let reason;
    const send = compactingFetch({ model, ...options, fetch: async () => Response.json({}), onReport: (report) => (reason = report.reason) });
    await send('http://127.0.0.1/v1/messages', { method: 'POST', body: JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 100, messages: chat(400) }) });
    return Number(/costs about \$([\d.]+)/.exec(reason)[1]);
  }
  const [own, apart] = [await forecast({}), await forecast({ summarize: () => SUMMARY })];
  assert.ok(own * 10 < apart, `${own} against ${apart}`);
});

test("Google's client is compacted and summarised, by its own model or a cheaper one", async () => {
  for (const summaryModel of [undefined, 'gemini-2.5-flash-lite']) {
    const sent = [];
    async function upstream(url, { body, headers }) {
      const request = JSON.parse(body);
      sent.push({ ...request, url: String(url), key: new Headers(headers).get('x-goog-api-key') });
      assert.deepEqual(violations('gemini', request.contents), []);
      const text = asksForSummary({ lastText: request.contents.at(-1).parts.at(-1).text }) ? SUMMARY : 'Fine.';
      return new Response(`data: ${JSON.stringify({ candidates: [{ content: { role: 'model', parts: [{ text }] }, finishReason: 'STOP' }] })}\r\n\r\n`);
    }
    const { models } = new GoogleGenAI({ apiKey: 'synthetic', httpOptions: { baseUrl: 'http://127.0.0.1', fetch: compactingFetch({ maxTokens, summaryModel, fetch: upstream }) } });
    const contents = chat(30).map(({ role, content }) => ({ role: role === 'user' ? role : 'model', parts: [{ text: content }] }));
    const [chunk] = await Array.fromAsync(await models.generateContentStream({ model: 'gemini-2.5-pro', contents, config: { systemInstruction: SYSTEM, responseMimeType: 'application/json' } }));
    const [summary, turn] = sent;
    assert.deepEqual([chunk.text, sent.length, summary.key, summary.generationConfig?.responseMimeType], ['Fine.', 2, 'synthetic', undefined]);
    assert.ok(summary.url.endsWith(`/${summaryModel ?? 'gemini-2.5-pro'}:streamGenerateContent?alt=sse`), summary.url);
    assert.ok(JSON.stringify(turn.contents).includes(SUMMARY) && turn.generationConfig.responseMimeType === 'application/json');
  }
});

test('`summaryModel` names a cheaper model or turns summaries off, and `summarize` takes their place', async (t) => {
  const provider = await providerFor(t, { reply });
  async function modelsAskedWith(options) {
    await CLIENTS.Anthropic(provider.url, compactingFetch({ maxTokens, ...options }))(chat(30));
    return provider.requests.splice(0).map(({ model }) => model);
  }
  assert.deepEqual(await modelsAskedWith({ summaryModel: 'claude-haiku-5-5' }), ['claude-haiku-5-5', 'claude-sonnet-4-6']);
  assert.deepEqual(await modelsAskedWith({ summaryModel: false }), ['claude-sonnet-4-6']);
  assert.deepEqual(await modelsAskedWith({ summarize: () => SUMMARY }), ['claude-sonnet-4-6']);
});

test('a model that calls a tool in place of summarising is asked again without its tools', async (t) => {
  const provider = await providerFor(t, { reply: (request) => (asksForSummary(request) && request.toolNames.length > 0 ? { calls: [{ name: 'look', input: {} }] } : reply(request)) });
  const body = JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 100, tools: [{ name: 'look', input_schema: { type: 'object' } }], messages: chat(30) });
  await (await compactingFetch({ maxTokens })(`${provider.url}/v1/messages`, { method: 'POST', body })).text();
  assert.deepEqual(provider.requests.map(({ toolNames }) => toolNames.length), [1, 0, 1]);
  assert.ok(provider.requests.at(-1).text.includes(SUMMARY));
});

test("a marker on the request itself counts against Anthropic's four", async (t) => {
  const provider = await providerFor(t, { reply });
  const cache_control = { type: 'ephemeral' };
  const body = JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 100, cache_control, system: [{ type: 'text', text: SYSTEM, cache_control }], messages: chat(30) });
  assert.equal((await compactingFetch({ maxTokens })(`${provider.url}/v1/messages`, { method: 'POST', body })).status, 200);
  assert.equal(provider.requests.at(-1).text.match(/cache_control/g).length, 4);
});

test('each key has its own state, and a side request leaves its conversation alone', async (t) => {
  const provider = await providerFor(t, { reply });
  const fetch = compactingFetch({ maxTokens });
  const [first, second] = ['first', 'second'].map((key) => CLIENTS.Anthropic(provider.url, fetch, key));
  await first(chat(30));
  await first([{ role: 'user', content: 'Give this chat a title.' }]);
  await first([...chat(30), { role: 'assistant', content: 'Aside.' }, { role: 'user', content: 'Suggest a next question.' }]);
  await first(chat(31));
  assert.equal(summaries(provider).length, 1);
  await second(chat(31));
  assert.equal(summaries(provider).length, 2);
});

test('a store carries state to another process, stays small, holds no key and survives damage', async (t) => {
  const provider = await providerFor(t, { reply });
  const values = new Map();
  const store = { get: async (key) => values.get(key) ?? null, set: async (key, value) => values.set(key, value), delete: async (key) => values.delete(key) };
  const ask = (history) => CLIENTS.Anthropic(provider.url, compactingFetch({ maxTokens: 8_000, policy: 'threshold', threshold: 6_000, store }), 'sk-private')(history);
  for (let length = 60; length < 70; length++) await ask(chat(length));
  assert.deepEqual([summaries(provider).length, values.size], [1, 4]);
  assert.doesNotMatch([...values].join(), /sk-private/);

  for (const key of values.keys()) values.set(key, 'damaged');
  await ask(chat(69));
  assert.ok(provider.requests.splice(0).at(-1).text.includes(SUMMARY));
  await ask(chat(70));
  assert.deepEqual(provider.requests.map(({ text }) => text.includes(SUMMARY)), [true]);
});

test('an abort reaches a summary, and a stream', async (t) => {
  for (const stalls of [asksForSummary, (request) => !asksForSummary(request)]) {
    const [abort, signals] = [new AbortController(), []];
    const provider = await providerFor(t, { reply: (request) => (stalls(request) ? (abort.abort('Stop'), new Promise(() => {})) : reply(request)) });
    const fetch = compactingFetch({ maxTokens, fetch: (url, init) => (signals.push(init.signal), globalThis.fetch(url, init)) });
    const body = JSON.stringify({ model: 'gpt-5.4-mini', messages: chat(30), stream: true });
    await assert.rejects(fetch(`${provider.url}/v1/chat/completions`, { method: 'POST', body, signal: abort.signal }), (reason) => reason === 'Stop');
    assert.ok(signals.at(-1).aborted);
    assert.equal(signals.length, stalls === asksForSummary ? 1 : 2);
  }
});

test('bad options are refused at once', () => {
  for (const options of [{ maxToken: 1 }, { format: 'gemini' }, { state: null }, { maxConversations: 0 }, { store: {} }, { fetch: 'no' }, { summaryModel: true }, { dryRun: 'yes' }]) {
    assert.throws(() => compactingFetch(options), { code: 'invalid_options', message: new RegExp(Object.keys(options)[0]) });
  }
  assert.throws(() => compactingFetch(fetch), { code: 'invalid_options', message: /\{ fetch \}/ });
});
