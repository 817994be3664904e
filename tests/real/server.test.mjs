// A chat and a tool loop against llama-server, under a template that refuses roles out of turn.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createCompactor, isContextOverflow } from 'context-compactor';
import { APIS } from './apis.mjs';
import { startLlamaServer } from './llama-server.mjs';

const server = await startLlamaServer({ contextTokens: 2048, strict: true });
after(() => server.close());

const model = { name: `${server.model}.gguf`, contextWindow: server.contextTokens };
const CEILING = 1000;
const FACT = 'The boiler is a Kestrel 9';
/** The end of a prompt is the opening of the reply, which the next request may spell differently. */
const REPLY_OPENING_TOKENS = 6;
const ROOMS = ['kitchen', 'attic', 'cellar', 'porch', 'study', 'garage', 'pantry', 'hall'];

/** Left to itself, SmolLM2 copies what it should summarise. Its reply is begun for it, and its first sentence is kept. */
const SUMMARY_OPENING = 'Goal: The user is asking about';

const user = (content) => ({ role: 'user', content });
const room = (turn) => ROOMS[turn % ROOMS.length];
const question = (turn) =>
  user(`Today I looked at the ${room(turn)}. Its radiator has ${turn + 4} fins and stays cold at the top, while the pipe below it is warm. ` +
    `The window there faces the garden and lets in a draught when the wind is up. What should I try first in the ${room(turn)}?`);
const readings = (gauge, lines = 6) => Array.from({ length: lines }, (_, hour) => `gauge ${gauge}, hour ${hour}: ${(gauge * 7 + hour * 3) % 40} degrees`).join('\n');

/** Sends one request a turn, and checks each against the server's own figures. */
async function drive(t, format, { turns, tools, opening, next }) {
  const compactor = createCompactor({ format, model, maxTokens: CEILING, policy: 'threshold' });
  const history = [opening];
  let [previous, hits, largest] = [undefined, 0, 0];
  for (let turn = 1; turn <= turns; turn++) {
    if (turn === 3) compactor.remember(FACT);
    const { messages, report } = await compactor.compact(history, { tools });
    const reply = await APIS[format].ask(server, messages, { tools, maxTokens: tools ? 1 : 10 });
    compactor.observe(reply.usage);
    assert.ok(reply.input <= CEILING, `turn ${turn}: the server counts ${reply.input} tokens`);
    assert.equal(JSON.stringify(messages).includes(FACT), turn >= 3);
    if (previous && !report.compacted) {
      assert.ok(reply.cached >= previous.input - REPLY_OPENING_TOKENS, `turn ${turn}: ${reply.cached} of ${previous.input} tokens came from the cache`);
      hits++;
    }
    [previous, largest] = [reply, Math.max(largest, reply.input)];
    history.push(...next(turn, reply));
  }
  const { compactionCount } = compactor.metrics();
  assert.ok(compactionCount > 0 && hits > turns / 2);
  t.diagnostic(`${turns} requests, ${compactionCount} compactions, ${hits} cache hits, at most ${largest} tokens`);
}

for (const [format, api] of Object.entries(APIS)) {
  test(`the template refuses two user messages in a row (${format})`, async () => {
    await assert.rejects(api.ask(server, [user('Hello'), user('Hello?')], { maxTokens: 1 }), /must alternate/);
  });

  test(`a chat is accepted, fits and hits the cache between compactions (${format})`, (t) =>
    drive(t, format, { turns: 12, opening: question(0), next: (turn, reply) => [...reply.added, question(turn)] }));

  test(`so does a tool loop (${format})`, (t) =>
    drive(t, format, { turns: 9, tools: api.tools, opening: user('Read every gauge.'), next: (gauge) => api.step(`call_${gauge}`, { gauge }, readings(gauge)) }));

  test(`a ceiling above the server's window is corrected by its error (${format})`, async () => {
    const compactor = createCompactor({ format, maxTokens: 50_000 });
    const history = [user('Read every gauge.'), ...Array.from({ length: 36 }, (_, gauge) => api.step(`call_${gauge}`, { gauge }, readings(gauge))).flat()];
    const send = async (overflow) => api.ask(server, (await compactor.compact(history, { tools: api.tools, overflow })).messages, { tools: api.tools, maxTokens: 1 });
    const error = await send().then(() => assert.fail('the request fitted'), (thrown) => thrown);
    assert.ok(isContextOverflow(error), error.message);
    compactor.observe((await send(error)).usage);
    history.push(...api.step('call_last', { gauge: 36 }, readings(36, 200)));
    assert.ok((await send()).input <= server.contextTokens, 'the limit is remembered');
  });

  test(`the model writes the summary, and the server takes the request that holds it (${format})`, async (t) => {
    const said = (content) => ({ ...(format === 'openai-responses' && { type: 'message' }), role: 'assistant', content });
    const written = [];
    async function summarize({ prompt }) {
      const { text, usage } = await api.ask(server, [user(prompt), said(SUMMARY_OPENING)], { maxTokens: 24 });
      const ownWords = text.replace(SUMMARY_OPENING, '').split(/[.\n]/)[0].trim();
      written.push(ownWords);
      return { text: `${SUMMARY_OPENING} ${ownWords}.`, usage };
    }
    const compactor = createCompactor({ format, model, summaryModel: model, maxTokens: CEILING, policy: 'structured', summarize, timeoutMs: 300_000 });
    const history = [question(0), ...Array.from({ length: 13 }, (_, turn) => [said(`Bleed the ${room(turn)} radiator.`), question(turn + 1)]).flat()];
    const { messages, report } = await compactor.compact(history);
    t.diagnostic(JSON.stringify(written));
    assert.deepEqual(report.warnings.filter((warning) => warning.startsWith('summary')), []);
    assert.ok(written.at(-1).length > 0 && report.record.text.includes(`${SUMMARY_OPENING} ${written.at(-1)}`));
    assert.ok((await api.ask(server, messages, { maxTokens: 1 })).input <= CEILING);
  });
}
