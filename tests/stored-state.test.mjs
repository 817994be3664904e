// A state that a release stored must open in every later one. Never change a released fixture: `fixtures/make.mjs` adds one.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { Conversation } from './support/conversations.mjs';
import { recorded } from './support/conversations/callbacks.mjs';
import { mentions, stored } from './support/promises/session.mjs';
import { violations } from './support/validity.mjs';

const folder = join(import.meta.dirname, 'fixtures');
const files = readdirSync(folder).filter((name) => name.endsWith('.json')).map((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')));
const fixtures = files.flatMap((file) => file.cases ?? { name: 'with a reminder', next: file.history, ...file });
const today = createCompactor(fixtures[0].options).state.version;

/** Later releases may report more. */
const likeStored = (now, then) => JSON.parse(JSON.stringify(now, [...new Set(JSON.stringify(then).match(/\w+(?=":)/g))]));
const signedAfresh = (history) => JSON.parse(JSON.stringify(history).replace('Signature=first', 'Signature=second'));

for (const { name, options, system, now, history, next, state, record, metrics } of fixtures) {
  const open = (saved, summarize) => createCompactor({ ...options, state: saved, summarize });

  test(`a state of version ${state.version} keeps its facts, summary and metrics, and buys no summary (${name})`, async () => {
    const summarize = recorded(() => 'Goal: another summary.');
    let compactor = open(state, summarize);
    assert.deepEqual(likeStored(compactor.metrics(), metrics), metrics);
    const chat = new Conversation(options.format, { seed: 5 });
    const summary = 'Decisions: keep the parser.';
    for (let turn = 1; turn <= 3; turn++) {
      chat.answer();
      chat.user();
      const given = [...(turn === 1 ? next : signedAfresh(next)), ...chat.history];
      const { messages, report } = await compactor.compact(given, { system, now: now + turn * 1000 });
      for (const text of [summary, ...record.facts]) assert.ok(mentions(messages, text), `"${text}" on turn ${turn}`);
      assert.deepEqual(violations(options.format, messages, options), []);
      assert.deepEqual([report.record.facts, report.compacted, summarize.requests.length], [record.facts, false, 0]);
      compactor = open(stored(compactor.state), summarize);
    }
    assert.deepEqual([compactor.state.version, compactor.metrics().requests], [today, metrics.requests + 3]);
  });

  if (state.version !== today) continue;
  test(`a state of today's version gives back its record unchanged (${name})`, async () => {
    const { report } = await open(state).compact(history, { system, now: now + 1000 });
    if (record.text !== '') assert.deepEqual(report.record, record);
    assert.deepEqual([report.record.facts, report.compacted, report.warnings], [record.facts, false, []]);
  });
}

test('the version that is written today has a fixture', () => {
  assert.ok(fixtures.some(({ state }) => state.version === today));
});
