// The logs here are synthetic, in the layouts that each agent writes. All hold the same short run.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { promptAt, readTranscript, readTranscripts, replay } from 'context-compactor/replay';
import { violations } from '../support/validity.mjs';
import { ANSWER, ASK, LOGS, MODEL, OUTPUT, START, chatGpt } from './agent-logs.mjs';
import { jsonLines } from './runs.mjs';

const read = (records) => readTranscript(jsonLines(records));
const sizes = ({ calls }) => calls.map(({ input, cacheRead = 0, cacheWrite = 0 }) => input + cacheRead + cacheWrite);
const occurrences = (value, text) => JSON.stringify(value).split(text).length - 1;

for (const [name, { records, hasUsage = true, hasTimes = true, cacheRead = 9000, model = MODEL, hasIds = true }] of Object.entries(LOGS)) {
  test(`${name}: the messages, model, usage and times are read`, () => {
    const transcript = read(records);
    assert.deepEqual([ASK, OUTPUT, ANSWER, 'LEFT OUT'].map((text) => occurrences(transcript.messages, text)), [1, 1, 1, 0]);
    assert.deepEqual([transcript.model ?? null, transcript.calls.length], [model, 2]);
    if (hasUsage) assert.deepEqual([sizes(transcript), transcript.calls[1].cacheRead ?? null], [[9100, 9300], cacheRead]);
    if (hasTimes) assert.deepEqual(transcript.calls.map((call) => call.at), [START, START + 600_000]);

    const { baseline, assumptions } = replay(transcript, { maxTokens: 50_000 });
    assert.equal(baseline.policy, hasUsage ? 'recorded' : 'none');
    assert.doesNotMatch(assumptions.join(), /mend/);
    const { messages } = promptAt(transcript, { maxTokens: 50_000, policy: 'auto' }, 1);
    assert.deepEqual([ASK, OUTPUT, ANSWER].map((text) => occurrences(messages, text)), [1, 1, 0]);
    if (hasIds) assert.deepEqual(violations(transcript.format, messages, { model: 'unlisted' }), []);
  });

  test(`${name}: a log with any one value damaged is read or refused, but never crashes`, () => {
    const text = JSON.stringify(records);
    let values = 0;
    JSON.parse(text, (_, value) => (values++, value));
    for (let damaged = 0; damaged < values - 1; damaged++) {
      let index = 0;
      const file = jsonLines(JSON.parse(text, (_, value) => (index++ === damaged ? [null, -1, '', [], {}][damaged % 5] : value)));
      try {
        replay(file, { maxTokens: 50_000, policies: [] });
      } catch (error) {
        assert.equal(error.code, 'invalid_history', `${error.message}\n${file}`);
      }
    }
  });
}

test('what was left out of a log is said', () => {
  const notes = { pi: /went back.*failed/, opencode: /failed/, 'Gemini CLI, as lines': /went back/, 'Copilot CLI': /Sub-agents/, ChatGPT: /went back/ };
  for (const [name, note] of Object.entries(notes)) assert.match(read(LOGS[name].records).notes.join(), note, name);
});

test('an agent\'s own compaction is found in its log, or from a request that shrank', () => {
  const compactions = (records) => replay(read(records), { policies: [] }).baseline.compactions;
  const copilot = LOGS['Copilot CLI'].records;
  const withEvent = (success) => copilot.toSpliced(-3, 0, { type: 'session.compaction_complete', data: { success } });
  assert.deepEqual([compactions(withEvent(true)), compactions(withEvent(false))], [1, 0]);
  const [gemini] = structuredClone(LOGS['Gemini CLI'].records);
  gemini.messages.at(-1).tokens = { input: 2000, cached: 0 };
  assert.equal(compactions([gemini]), 1);
});

test('the line that opencode prints ahead of its export is passed over', () => {
  const { records } = LOGS.opencode;
  assert.deepEqual(readTranscript(`Exporting session: ses_1\r\n${jsonLines(records)}`), read(records));
});

test('an export gives all of its answered chats, or the longest', () => {
  const file = JSON.stringify([chatGpt('Short', ['Hi', 'Hello']), chatGpt('Unanswered', ['Hi']), chatGpt('Long', ['Hi', 'Hello', 'Bye', 'Goodbye'])]);
  assert.deepEqual(readTranscripts(file).map(({ title, notes }) => [title, notes]), [['Short', undefined], ['Long', undefined]]);
  const { title, notes } = readTranscript(file);
  assert.deepEqual([title, /longest/.test(notes)], ['Long', true]);
});

test('items of the Responses API are read oldest first, however they were listed', () => {
  const data = [{ type: 'message', role: 'user', content: [{ type: 'input_text', text: ASK }] }, { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: ANSWER }] }];
  for (const listed of [data, data.toReversed()]) assert.deepEqual(read([{ object: 'list', data: listed }]).messages, data);
});

test('any other file is told what is supported, and no false cause', () => {
  const unknownLog = [{ type: 'started' }, { type: 'said', text: 'Hi' }, { type: 'message', role: 'user', content: 'Hi' }, { type: 'ended' }, { kind: 1 }];
  for (const file of [jsonLines(unknownLog), '{"name":"a package"}', 'name,age\nAda,36', '# Notes']) {
    assert.throws(() => readTranscript(file), ({ message }) => /Replay reads .*opencode.*ShareGPT/.test(message) && !/The others/.test(message));
  }
});
