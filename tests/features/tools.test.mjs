import assert from 'node:assert/strict';
import { test } from 'node:test';
import { recorded } from '../support/conversations/callbacks.mjs';
import { eachFormat } from '../support/promises/each.mjs';
import { mentions } from '../support/promises/session.mjs';
import { PATH, act, idle, read, roomy, source } from './runs.mjs';

const SCHEMA_KEYS = { 'openai-chat': 'parameters', 'openai-responses': 'parameters', anthropic: 'input_schema', gemini: 'parametersJsonSchema' };

/** The agent calls a tool, and the result joins the history. */
function use(session, name, input) {
  const result = session.compactor.runTool(name, input, session.chat.history);
  act(session, { name, input, result });
  return result;
}

/** The tools as a request of this format lists them. */
function offered({ compactor: { tools }, options: { format } }) {
  if (format === 'gemini') return [{ functionDeclarations: tools }];
  return format.startsWith('ai-sdk') ? Object.fromEntries(tools.map(({ name, ...tool }) => [name, tool])) : tools;
}

eachFormat('three tools are ready, and compact comes with its rubric', (format) => {
  const tools = roomy({}, format).compactor.tools.map((tool) => (format === 'openai-chat' ? tool.function : tool));
  const required = tools.map((tool) => [tool.name, ...tool[SCHEMA_KEYS[format] ?? 'inputSchema'].required]);
  assert.deepEqual(required, [['compact_context', 'reason'], ['recall_context', 'query'], ['remember_fact', 'fact']]);
  for (const state of ['resolved', 'converging', 'mid_derivation', 'stuck']) assert.ok(tools[0].description.includes(`${state}: `));
});

eachFormat('compact_context compacts the next request, once, without asking `classify`', async (format) => {
  const classify = recorded(() => 'stuck');
  const session = idle(roomy({ classify }, format), 6);
  await session.send();
  use(session, 'compact_context', { reason: 'The build is mended.' });
  session.restore();
  const causes = [(await session.send()).report.cause, (await idle(session, 2).send()).report.cause];
  assert.deepEqual([causes, classify.requests], [['agent', 'not_due'], []]);
});

eachFormat('recall_context returns removed text by reference or by search', async (format) => {
  const session = roomy({ policy: 'structured' }, format);
  act(session, read(PATH, source('ledger')));
  const { report, messages } = await idle(session, 6).send({ force: true });
  assert.ok(!mentions(messages, 'ledgerTotal7'));
  assert.ok(use(session, 'recall_context', { query: 'ledgerStep3(' }).includes('roundCents(ledgerTotal7, 7)'));
  assert.ok(report.removed.some(({ ref }) => use(session, 'recall_context', { query: ref }).includes('roundCents(ledgerTotal7, 7)')));
  assert.match(use(session, 'recall_context', { query: 'never said' }), /^Nothing/);
});

test('a long result is recalled page by page, with nothing lost', async () => {
  const session = roomy();
  const file = source('数据', 300);
  const index = act(session, read(PATH, file));
  const { report } = await idle(session, 4).send({ force: true });
  const pages = [];
  for (let query = report.removed.find((removed) => removed.index === index).ref; query; ) {
    const [heading, ...lines] = use(session, 'recall_context', { query }).split('\n');
    pages.push(lines.join('\n'));
    query = heading.match(/Recall (\S+)/)?.[1];
  }
  assert.ok(pages.length > 1);
  assert.equal(pages.join(''), file);
});

eachFormat('remember_fact outlasts its call, and lapses with it', async (format) => {
  const session = idle(roomy({ policy: 'sliding-window', keepTurns: 2 }, format), 1);
  const compact = () => session.compactor.compact(idle(session, 4).chat.history, { force: true });
  await session.send();
  const before = session.chat.events.length;
  use(session, 'remember_fact', { fact: 'Totals are in "cents".' });
  const { report, messages } = await compact();
  assert.deepEqual(report.record.facts, ['Totals are in "cents".']);
  assert.ok(mentions(messages, 'Totals are in "cents".') && !mentions(messages, 'remember_fact'));
  session.rewind(before);
  assert.deepEqual((await compact()).report.record.facts, []);
});

eachFormat('the prompt mentions a tool only if it is offered', async (format) => {
  for (const expected of [null, ['recall_context']]) {
    const session = idle(roomy({}, format), 6);
    session.tools = expected ? offered(session) : session.chat.writer.tools(['read_file'], 'Reads a file.');
    const { report } = await session.send({ force: true });
    assert.deepEqual(report.record.text.match(/recall_context|compact_context|remember_fact/g), expected);
  }
});

test("arguments may be JSON text, and the agent's mistakes are answered in words", async () => {
  const session = roomy({ maxTokens: 4000 });
  const run = (name, input) => session.compactor.runTool(name, input, session.chat.history);
  assert.equal(run('read_file', {}), undefined);
  for (const input of [{}, null, { fact: 7 }, '{"fact": "cut o']) assert.match(run('remember_fact', input), /`fact`/);
  assert.match(run('remember_fact', { fact: session.chat.text(400) }), /no room/);
  run('remember_fact', '{"fact": "Totals are in cents."}');
  assert.deepEqual((await session.compactor.compact(session.chat.history)).report.record.facts, ['Totals are in cents.']);
});
