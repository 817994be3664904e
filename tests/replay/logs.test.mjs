// The logs here are synthetic, in the layouts that Claude Code and Codex write.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readTranscript, replay } from 'context-compactor/replay';
import { jsonLines } from './runs.mjs';

const START = Date.UTC(2026, 0, 1);
const read = (records) => readTranscript(jsonLines(records.map((record, second) => ({ timestamp: new Date(START + 1000 * second).toISOString(), ...record }))));

const text = (words) => ({ type: 'text', text: words });
const use = (id) => ({ type: 'tool_use', id, name: 'Read', input: { file_path: `${id}.ts` } });
const result = (id) => ({ type: 'tool_result', tool_use_id: id, content: `Contents of ${id}` });
const user = (uuid, parentUuid, content, fields) => ({ type: 'user', uuid, parentUuid, isSidechain: false, message: { role: 'user', content }, ...fields });
const usage = { input_tokens: 3, cache_read_input_tokens: 9000, cache_creation_input_tokens: 200, cache_creation: { ephemeral_1h_input_tokens: 200 }, output_tokens: 7 };
const reply = (uuid, parentUuid, id, block, model = 'claude-sonnet-4-6') => ({ type: 'assistant', uuid, parentUuid, message: { id, model, role: 'assistant', content: [block], usage } });
const contents = ({ messages }) => messages.map((message) => message.content);

test('Claude Code: a reply\'s lines become one message, and its parallel results another', () => {
  const transcript = read([
    { type: 'file-history-snapshot', snapshot: {} },
    user('a', null, 'Start'),
    reply('b', 'a', 'm1', use('one')),
    user('c', 'b', [result('one')]),
    reply('d', 'b', 'm1', use('two')),
    { type: 'progress', uuid: 'e', parentUuid: 'd', data: {} },
    { type: 'attachment', uuid: 'f', parentUuid: 'e', attachment: { type: 'queued_command', prompt: 'Be quick' } },
    user('g', 'f', [result('two')]),
    reply('h', 'g', 'm2', text('API Error'), '<synthetic>'),
    reply('i', 'h', 'm3', text('Done')),
    user('side', null, 'A sub-task', { isSidechain: true }),
  ]);
  assert.deepEqual(contents(transcript), [[text('Start')], [use('one'), use('two')], [result('one'), result('two'), text('Be quick')], [text('Done')]]);
  const billed = { input: 3, cacheRead: 9000, cacheWrite: 200, cacheWrite1h: 200, output: 7 };
  assert.deepEqual(transcript.calls, [{ upTo: 1, at: START + 1000, ...billed }, { upTo: 3, at: START + 7000, ...billed }]);
  assert.deepEqual([transcript.format, transcript.model], ['anthropic', 'claude-sonnet-4-6']);
  assert.match(replay(transcript).assumptions.at(-1), /Sub-agents/);
});

test('Claude Code: abandoned branches and lines written twice are left out', () => {
  const opening = [user('a', null, 'Start'), reply('b', 'a', 'm1', text('Which?'))];
  const transcript = read([...opening, user('c', 'b', 'Red'), reply('d', 'c', 'm2', text('Red it is')), ...opening, user('e', 'b', 'Blue'), reply('f', 'e', 'm3', text('Blue it is'))]);
  assert.deepEqual(contents(transcript).flat(), ['Start', 'Which?', 'Blue', 'Blue it is'].map(text));
  assert.match(transcript.notes.join(), /went back/);
});

test('Claude Code: its own compaction is undone, and marked on the calls after it', () => {
  const transcript = read([
    user('a', null, 'Start'),
    reply('b', 'a', 'm1', text('First')),
    { type: 'system', subtype: 'compact_boundary', uuid: 'c', parentUuid: null, logicalParentUuid: 'b' },
    user('d', 'c', 'A summary', { isCompactSummary: true }),
    user('e', 'd', 'Go on'),
    reply('f', 'e', 'm2', text('Second')),
  ]);
  assert.deepEqual(contents(transcript).flat(), ['Start', 'First', 'Go on', 'Second'].map(text));
  assert.deepEqual(transcript.calls.map((call) => [call.input, call.compactions]), [[3, undefined], [3, 1]]);
  assert.match(transcript.notes.join(), /compacted this run itself/);
});

test('Claude Code: a sub-agent\'s own log is read', () => {
  const records = [user('a', null, 'Start'), reply('b', 'a', 'm1', text('Done'))].map((record) => ({ ...record, isSidechain: true }));
  assert.deepEqual(contents(read(records)), [[text('Start')], [text('Done')]]);
});

const said = (words) => ({ type: 'message', role: 'user', content: [{ type: 'input_text', text: words }] });
const answer = (words) => ({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: words }] });
const call = (id) => ({ type: 'function_call', call_id: id, name: 'shell', arguments: '{}' });
const output = (id) => ({ type: 'function_call_output', call_id: id, output: 'ok' });
const item = (payload) => ({ type: 'response_item', payload });
const event = (type, fields) => ({ type: 'event_msg', payload: { type, ...fields } });
const counted = (tokens) => event('token_count', { info: { last_token_usage: { input_tokens: tokens, cached_input_tokens: 1000, output_tokens: 5 } } });
const asRecord = ({ payload }) => ({ type: 'token_usage_record', payload: { usage: payload.info.last_token_usage } });
const OPENING = [{ type: 'session_meta', payload: { base_instructions: { text: 'Be brief.' } } }, { type: 'turn_context', payload: { model: 'gpt-5.4' } }];
const sizes = ({ calls }) => calls.map(({ upTo, input, cacheRead }) => [upTo, input + cacheRead]);

test('Codex: each request gets its count, wherever the version logs it', () => {
  const messages = [said('Start'), call('a'), call('b'), output('a'), output('b'), answer('Done')];
  const [start, a, b, outputA, outputB, done] = messages.map(item);
  const [first, second] = [counted(3000), counted(4000)];
  for (const records of [
    [start, event('token_count', { info: null }), a, b, first, outputA, outputB, first, done, second],
    [start, a, b, outputA, outputB, first, event('agent_message', { message: 'Done' }), done, second],
    [start, first, a, b, outputA, outputB, second, done],
    [start, a, b, asRecord(first), outputA, outputB, done, asRecord(second)],
    [start, a, b, asRecord(first), first, outputA, outputB, done, asRecord(second), second],
  ]) {
    const transcript = read([...OPENING, ...records]);
    assert.deepEqual({ ...transcript, calls: sizes(transcript) }, { format: 'openai-responses', model: 'gpt-5.4', system: 'Be brief.', messages, calls: [[1, 3000], [5, 4000]] });
  }
});

test('Codex: turns that were rolled back are left out', () => {
  const turn = (words, tokens) => [item(said(words)), item(answer(words)), counted(tokens)];
  const transcript = read([...OPENING, ...turn('One', 3000), ...turn('Two', 4000), event('thread_rolled_back', { num_turns: 1 }), ...turn('Three', 5000)]);
  assert.deepEqual(transcript.messages, ['One', 'Three'].flatMap((words) => [said(words), answer(words)]));
  assert.deepEqual(sizes(transcript), [[1, 3000], [3, 5000]]);
});

test('Codex: a message from another agent is input, and the baseline follows a compaction', () => {
  const fromAgent = { type: 'agent_message', author: '/lead', content: [{ type: 'input_text', text: 'Start' }] };
  const transcript = read([...OPENING, item(said('Hello')), item(fromAgent), item(answer('One')), counted(90_000), { type: 'compacted', payload: {} }, item(said('More')), item(answer('Two')), counted(80_000)]);
  assert.deepEqual(sizes(transcript), [[2, 90_000], [4, 80_000]]);
  assert.deepEqual(replay(transcript).baseline.turns.map(({ tokens, compacted }) => [tokens, compacted]), [[90_000, false], [80_000, true]]);
});

test('Codex: the earliest logs, with bare items, are read', () => {
  const messages = [said('Start'), call('a'), output('a'), answer('Done')];
  const transcript = readTranscript(jsonLines([{ id: 'session', instructions: 'Be brief.' }, { record_type: 'state' }, ...messages]));
  assert.deepEqual(transcript, { format: 'openai-responses', system: 'Be brief.', messages, calls: [{ upTo: 1 }, { upTo: 3 }] });
});
