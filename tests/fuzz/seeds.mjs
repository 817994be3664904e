// Synthetic inputs from which each fuzz target starts. `src/conversation.rs` plays the cases.
import { createCompactor } from 'context-compactor';
import { source } from '../features/runs.mjs';
import { Conversation } from '../support/conversations.mjs';
import { STYLES, png } from '../support/conversations/content.mjs';
import { POLICIES } from '../support/promises/session.mjs';
import { FORMATS } from '../support/validity.mjs';

const SUMMARY = 'Decisions: keep parse_ledger.\nPlan: run the tests.';

function conversation(format, seed) {
  const chat = new Conversation(format, { seed });
  const path = 'src/ledger.ts';
  const file = source('ledger', 8);
  const edit = (line) => ({ name: 'edit_file', input: { path, old_string: file.split('\n')[line], new_string: 'let total_due;' }, result: 'Done.' });
  chat.user('Mend the ledger.');
  chat.step({ reasoning: chat.text(), calls: [chat.call({ input: { path }, result: file }), chat.call({ size: 2, approval: 'granted' })] });
  chat.step({ text: chat.text(), server: 'c2VhcmNo', calls: [chat.call({ name: 'run', input: { command: `sed -n 1,9p ${path} | grep "due"` }, size: 25, style: 'log' })] });
  chat.step({ calls: [chat.call(edit(2)), chat.call({ result: undefined })] });
  chat.user('Never round a total.', { image: seed % 2 ? png() : undefined });
  chat.step({ opaque: 'b3BhcXVl', calls: [chat.call({ result: { rows: [{ id: 'ZX81QT', note: chat.text(20) }] } })] });
  chat.answer();
  chat.user();
  const ends = [];
  // The first edit may bring a reminder, and the large result is shortened.
  for (const calls of [[{ size: 12 }, { size: 6 }], [seed % 4 === 1 ? { size: 150 } : edit(5)], [{ size: 3 }, edit(7)]]) {
    for (const call of calls) chat.step({ calls: [chat.call({ style: STYLES[seed % (STYLES.length - 1)], ...call })] });
    ends.push(chat.history.length);
  }
  return Object.assign(chat, { ends });
}

function caseOf(format, policy, seed) {
  const { history, model, writer, ends } = conversation(format, seed);
  const step = (to, request, fields) => ({ from: 0, to, request: { now: 9000 * to, ...request }, pins: [], summary: SUMMARY, verdict: 'resolved', usage: writer.usage(700, 300), ...fields });
  return {
    options: { format, model, policy, maxTokens: 1600 + 600 * (seed % 3), keepTurns: 1, summarize: seed % 3 > 0 || undefined, classify: seed % 4 === 2 || undefined, background: seed % 7 === 0 },
    system: 'Be careful.',
    tools: seed % 5 === 1 ? writer.tools(['recall_context'], 'Looks back.') : undefined,
    messages: history,
    steps: [
      step(ends[0], { force: true }, { tool: 'remember_fact', input: { fact: 'Totals are in cents.' }, pins: [1] }),
      step(ends[1], {}, { tool: 'recall_context', input: { query: 'ledger' } }),
      step(ends[2], { overflow: seed % 2 ? 'prompt is too long: 1400 tokens > 1300 maximum' : null }, { recall: 'cents' }),
      step(ends[seed % 2 ? 0 : 2], { force: true }, { from: seed % 3 }),
    ],
  };
}

/** The case from its third step on, with the state that the first two leave. */
async function resumed(played) {
  const { options, system, tools, messages, steps } = played;
  const compactor = createCompactor({ ...options, background: false, classify: undefined, summarize: options.summarize && (() => SUMMARY) });
  for (const { to, request, tool, input, usage } of steps.slice(0, 2)) {
    const history = messages.slice(0, to);
    await compactor.compact(history, { system, tools, ...request }).catch((error) => (error.code === 'cannot_fit' ? undefined : Promise.reject(error)));
    compactor.runTool(tool, input, history);
    compactor.observe(usage);
  }
  return { ...played, state: compactor.state, steps: steps.slice(2) };
}

const cases = () => FORMATS.flatMap((format, row) => POLICIES.map((policy, column) => caseOf(format, policy, row * 5 + column)));
const jsonLines = (records) => records.map((record) => JSON.stringify(record)).join('\n');
const timed = (records) => jsonLines(records.map((record, second) => ({ timestamp: new Date(1000 * second).toISOString(), ...record })));

function claudeCodeLog() {
  const { history, model, writer } = conversation('anthropic', 1);
  const records = history.map((message, index) => ({ type: message.role, message: { id: `m${index}`, model, usage: writer.usage(900, 300), ...message } }));
  records.splice(5, 0, { type: 'system', subtype: 'compact_boundary', logicalParentUuid: 'u4' }, { type: 'attachment', attachment: { type: 'queued_command', prompt: 'Go on' } });
  return timed(records.map((record, index) => ({ ...record, uuid: `u${index}`, parentUuid: index ? `u${index - 1}` : null, isSidechain: false })));
}

function codexLog() {
  const { history, model } = conversation('openai-responses', 1);
  const event = (payload) => ({ type: 'event_msg', payload });
  const counted = event({ type: 'token_count', info: { last_token_usage: { input_tokens: 900, cached_input_tokens: 300, output_tokens: 5 } } });
  const items = history.flatMap((payload, index) => [{ type: 'response_item', payload }, ...(index % 4 === 3 ? [counted] : [])]);
  const opening = [{ type: 'session_meta', payload: { base_instructions: { text: 'Be brief.' } } }, { type: 'turn_context', payload: { model } }];
  return timed([...opening, ...items, event({ type: 'thread_rolled_back', num_turns: 1 }), { type: 'compacted', payload: {} }]);
}

function plainLogs(format) {
  const { history: messages, model } = conversation(format, 1);
  return [jsonLines(messages), JSON.stringify({ model, messages, calls: [{ upTo: 1, at: 0, input: 9 }] }, null, 1)];
}

const HEADERS = [
  '\xff\xd8\xff\xe0\x00\x04\x00\x00\xff\xc0\x00\x11\x08\x01\x00\x02\x00',
  'GIF89a\x40\x00\x40\x00',
  ...['VP8 ', 'VP8L', 'VP8X'].map((kind) => `RIFF\x24\x00\x00\x00WEBP${kind}`),
  '%PDF-1.7 /Count 12 ',
  'data:image/png;base64,iVBORw0KGgo',
];

export const SEEDS = {
  state: () => Promise.all(cases().map(async (played) => JSON.stringify(await resumed(played)))),
  formats: () => cases().map((played) => JSON.stringify(played)),
  media: () => [Buffer.from(png(), 'base64'), ...HEADERS.map((header) => Buffer.from(header.padEnd(64, '\x01'), 'latin1'))],
  log: () => [claudeCodeLog(), codexLog(), ...FORMATS.flatMap(plainLogs)],
};
