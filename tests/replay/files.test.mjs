import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readTranscript } from 'context-compactor/replay';
import { FORMATS } from '../support/validity.mjs';
import { jsonLines, syntheticRun } from './runs.mjs';

const AS_SAVED = [(text) => text, (text) => `\ufeff${text}`, (text) => text.replaceAll('\n', '\r\n'), (text) => `\n${text.replaceAll('\n', '\n \n')}`, (text) => text.trimEnd()];
const refused = (text, message) => assert.throws(() => readTranscript(text), { code: 'invalid_history', message });

for (const format of FORMATS) {
  test(`${format} is recognised in an array, a body or JSON Lines, however it was saved`, () => {
    const { messages } = syntheticRun(format, { steps: 4 });
    for (const text of [JSON.stringify(messages, null, 2), JSON.stringify({ messages }), jsonLines(messages)]) {
      for (const save of AS_SAVED) assert.equal(JSON.stringify(readTranscript(save(text))), JSON.stringify({ format, messages }));
    }
  });
}

test('each provider\'s request body gives its model, system prompt and tools', () => {
  const [model, system, tools] = ['some-model', 'Be brief.', [{ name: 'read_file' }]];
  const bodies = {
    anthropic: (messages) => ({ model, system, tools, messages }),
    'openai-responses': (input) => ({ model, instructions: system, tools, input }),
    gemini: (contents) => ({ model, contents, config: { systemInstruction: system, tools } }),
    'ai-sdk': (prompt) => ({ model, system, tools, prompt }),
  };
  for (const [format, body] of Object.entries(bodies)) {
    const { messages } = syntheticRun(format, { steps: 1 });
    assert.deepEqual(readTranscript(JSON.stringify(body(messages))), { format, model, system, tools, messages });
  }
});

test('half an emoji is read as a replacement character, and nothing else is', () => {
  const [{ content }] = readTranscript(String.raw`{"role":"user","content":"\ud83d, \ud83d\ude00, \\ud83d, \ude00"}`).messages;
  assert.equal(content, '\ufffd, 😀, \\ud83d, \ufffd');
});

test('damage in JSON Lines is reported at its own line', () => {
  const lines = jsonLines(syntheticRun('openai-chat', { steps: 3 }).messages).trimEnd().split('\n');
  for (const [index, line] of lines.entries()) {
    for (const damaged of [line.slice(0, -1), line.slice(0, 20), line.slice(5), 'oops', '42', '{}', '{"role":"narrator","content":"x"}']) {
      refused(`\r\n${lines.with(index, damaged).join('\r\n')}`, new RegExp(`^Line ${index + 2}: `));
    }
  }
});

test('damage in one JSON document is reported at its line', () => {
  refused('[\n{"role":"user","content":"a"},\n{"role":"assistant" "content":"b"}\n]', /^Line 3: .*column 21, where it reads `"content"/);
  refused('[\n{"role":"user","content":"a"},\n{"role":"assistant","content":"b"}', /^Line 3: .*stops in the middle/);
  refused('{"messages":[\n{"role":"user","content":"a"}\n\n', /^Line 2: .*stops in the middle/);
  refused('[\n{"role":"user","content":"a"},\n{"role":"narrator","content":"b"}\n]', /^Line 3: messages\[1\]/);
});

test('a file that is not one conversation says what it is', () => {
  const body = { messages: [{ role: 'user', content: 'a' }] };
  refused(' \n', /empty/);
  refused('{"name":"a package"}', /not messages/);
  refused(jsonLines([body, body]), /^Line 2: .*one conversation/);
  refused('['.repeat(100_000), /^Line 1: .*recursion/);
});

test('too many values are refused before they use up the memory, but text that looks like values is not', () => {
  const values = '[0],'.repeat(5_000_001);
  assert.throws(() => readTranscript(`[${values}0]`), { code: 'too_large', message: /10 million/ });
  assert.equal(readTranscript(JSON.stringify([{ role: 'user', content: `\\"${values}` }])).messages.length, 1);
});
