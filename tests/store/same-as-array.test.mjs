// Random conversations, each sent as an array and as a store, with a compactor that is kept and one that is rebuilt.
// CASES=2000 makes a long run, and SEED=17 runs that one case.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { Conversation } from '../support/conversations.mjs';
import { png } from '../support/conversations/content.mjs';
import { FORMATS } from '../support/validity.mjs';
import { storeOf, summarize } from './stored.mjs';

const first = Number(process.env.SEED ?? 0);
const cases = Number(process.env.CASES ?? (process.env.SEED ? 1 : 48));
const POLICIES = ['auto', 'structured', 'auto', 'threshold', 'sliding-window'];
const PIN = 'PINNED';
const IMAGE = png();
const plain = (value) => JSON.parse(JSON.stringify(value ?? null));

/** One way of giving the history. It notes all that the summariser is shown. */
class Way {
  asked = [];

  constructor(options, { inStore, isRebuilt }) {
    const noting = (request) => {
      this.asked.push(plain([request.prompt, request.messages]));
      return options.summarize(request);
    };
    this.options = { ...options, summarize: options.summarize && noting };
    this.kept = createCompactor(this.options);
    Object.assign(this, { inStore, isRebuilt });
  }

  async use(history, work) {
    if (this.isRebuilt) this.kept = createCompactor({ ...this.options, state: plain(this.kept.state) });
    const given = this.inStore ? storeOf(history, { isAsync: this.isRebuilt }) : history;
    const outcome = await Promise.resolve(work(this.kept, given)).catch((error) => ({ error: error.code, message: error.message }));
    const { repeatedWork: _, ...metrics } = this.kept.metrics();
    return plain({ outcome, metrics, asked: this.asked.splice(0) });
  }
}

function addTurn(chat) {
  const { random } = chat;
  const path = `src/file${random.int(1, 4)}.ts`;
  const calls = [
    () => ({ size: random.int(1, 40), input: { path } }),
    () => ({ size: random.chance(0.1) ? 400 : 8, name: 'run', input: { command: `npm test ${path}` } }),
    () => ({ size: 0, name: 'edit_file', input: { path, old_text: 'const', new_text: chat.text(2, 'code') }, result: 'Done.' }),
    () => ({ size: 3, image: random.chance(0.3) ? IMAGE : undefined }),
    () => ({ size: 0, result: random.chance(0.2) ? `${PIN} ${chat.tag()}` : { rows: [chat.text(3)] } }),
    () => ({ size: 0, name: 'remember_fact', input: { fact: chat.tag() }, result: random.chance(0.3) ? 'Remembered.' : undefined }),
  ];
  const reasoning = random.chance(0.2) ? chat.text() : undefined;
  if (random.chance(0.25)) chat.answer(chat.text(random.int(1, 10)), { reasoning });
  else chat.step({ reasoning, text: chat.text(), calls: Array.from({ length: random.pick([1, 1, 2]) }, () => chat.call(random.pick(calls)())) });
  if (chat.events.at(-1).kind !== 'step') chat.user(random.chance(0.05) ? `${PIN} ${chat.tag()}` : chat.text(random.int(1, 4)));
}

async function runCase(seed) {
  const format = FORMATS[seed % FORMATS.length];
  const chat = new Conversation(format, { seed });
  const { random } = chat;
  const options = {
    format,
    model: chat.model,
    policy: POLICIES[Math.floor(seed / FORMATS.length) % POLICIES.length],
    maxTokens: random.int(2500, 6000),
    summarize: random.chance(0.7) ? summarize : undefined,
    pin: random.chance(0.4) ? (message) => JSON.stringify(message).includes(PIN) : undefined,
    toolRules: random.chance(0.2) ? { run: 'latest' } : undefined,
  };
  const ways = [{}, { inStore: true }, { inStore: true, isRebuilt: true }].map((way) => new Way(options, way));
  async function compare(what, work) {
    const { history } = chat;
    const expected = await ways[0].use(history, work);
    for (const way of ways.slice(1)) assert.deepEqual(await way.use(history, work), expected, `SEED=${seed}: ${what}`);
    return expected.outcome;
  }

  if (format === 'openai-chat') chat.system('You are a careful engineer.');
  chat.user();
  const opening = chat.events.length;
  let [compactions, reread] = [0, false];
  for (let turn = 0; turn < 45; turn++) {
    const call = { now: turn * 5000, force: random.chance(0.03), reread };
    const { report } = await compare(`turn ${turn}`, (compactor, history) => compactor.compact(history, call));
    if (!report) break;
    compactions += report.compacted;
    if (report.removed.length && random.chance(0.1)) {
      const query = random.pick([random.pick(report.removed).ref, 'src/file2.ts', 'test file3 npm', 'nowhere']);
      await compare(`recall ${query}`, (compactor, history) => compactor.recall(history, query));
      await compare(`the tool, for ${query}`, (compactor, history) => compactor.runTool('recall_context', { query }, history));
    }
    if (random.chance(0.04)) await compare('remember', (compactor) => compactor.remember(`Fact ${turn} holds.`));

    reread = random.chance(0.02);
    if (reread) chat.edit(random.int(0, chat.events.length - 1));
    else if (random.chance(0.04)) chat.edit(chat.events.length - 1);
    else if (random.chance(0.06)) chat.events = chat.events.slice(0, Math.max(opening, chat.events.length - random.pick([1, 2, 3, 12])));
    for (let added = random.pick([0, 1, 1, 1, 1, 3]); added > 0; added--) addTurn(chat);
  }
  return compactions;
}

test(`${cases} random conversations give the same from a store as from an array`, async () => {
  let compactions = 0;
  for (let seed = first; seed < first + cases; seed++) compactions += await runCase(seed);
  if (cases > 1) assert.ok(compactions > 2 * cases, 'the cases are too small to test compaction');
});
