// One synthetic run in each agent's layout: a question, a tool call, its result and, ten minutes on, the answer.
// The two requests are of 9,100 and 9,300 tokens, and the second reads 9,000 from the cache.
export const [ASK, OUTPUT, ANSWER] = ['When is high tide?', 'Tide table: 14:05', 'Just after two.'];
export const MODEL = 'claude-sonnet-4-6';
export const START = Date.UTC(2026, 0, 1);
const LATER = START + 600_000;
const INPUT = { path: 'tides.txt' };

const iso = (time) => new Date(time).toISOString();
/** As Python writes it. */
const zoneless = (time) => iso(time).replace('Z', '000');
const text = (words) => ({ type: 'text', text: words });
const chatCall = { id: 'c1', type: 'function', function: { name: 'read', arguments: JSON.stringify(INPUT) } };
const chatUsage = (total, cached) => ({ prompt_tokens: total, completion_tokens: 5, prompt_tokens_details: { cached_tokens: cached } });

function pi() {
  const entry = (id, parentId, message) => ({ type: 'message', id, parentId, timestamp: iso(0), message });
  const reply = (content, timestamp, usage, stopReason) => ({ role: 'assistant', api: 'anthropic-messages', model: MODEL, content, timestamp, usage, stopReason });
  return [
    { type: 'session', version: 3, id: 'session' },
    entry('a', null, { role: 'user', content: ASK }),
    entry('x', 'a', reply([text('LEFT OUT')], START)),
    entry('b', 'a', reply([{ type: 'thinking', thinking: 'Look it up.', thinkingSignature: 'c2ln' }, { type: 'toolCall', id: 'c1', name: 'read', arguments: INPUT }], START, { input: 100, cacheRead: 0, cacheWrite: 9000 })),
    entry('c', 'b', { role: 'toolResult', toolCallId: 'c1', toolName: 'read', content: [text(OUTPUT)], isError: false }),
    entry('d', 'c', reply([text('LEFT OUT')], LATER, {}, 'aborted')),
    entry('e', 'd', reply([text(ANSWER)], LATER, { input: 300, cacheRead: 9000, cacheWrite: 0 })),
  ];
}

function opencode() {
  const finish = (input, read, write) => ({ type: 'step-finish', tokens: { input, output: 5, cache: { read, write } } });
  const tool = { type: 'tool', callID: 'c1', tool: 'read', state: { status: 'completed', input: INPUT, output: OUTPUT, time: { end: LATER } } };
  const messages = [
    { info: { role: 'user' }, parts: [text(ASK), { ...text('LEFT OUT'), ignored: true }, { type: 'file', mime: 'text/plain', url: 'LEFT OUT' }] },
    { info: { role: 'assistant', error: { name: 'APIError' } }, parts: [text('LEFT OUT')] },
    { info: { role: 'assistant', modelID: MODEL, time: { created: START } }, parts: [{ type: 'step-start' }, tool, finish(100, 0, 9000), { type: 'step-start' }, text(ANSWER), finish(300, 9000, 0), { type: 'patch' }] },
  ];
  return [{ info: { id: 'session' }, messages }];
}

function opencode2() {
  const reply = (created, input, read, content) => ({ type: 'assistant', time: { created }, model: { id: MODEL }, tokens: { input, cache: { read, write: 0 } }, content });
  const tool = { type: 'tool', id: 'c1', name: 'read', state: { status: 'completed', input: INPUT, content: [text(OUTPUT)] } };
  const failedCompaction = { type: 'compaction', status: 'failed', summary: 'LEFT OUT' };
  return [{ info: { id: 'session' }, messages: [{ type: 'model-switched' }, { type: 'user', text: ASK }, reply(START, 9100, 0, [tool]), failedCompaction, reply(LATER, 300, 9000, [text(ANSWER)])] }];
}

const geminiResult = [{ functionResponse: { id: 'c1', name: 'read', response: { output: OUTPUT } } }];
const gemini = [
  { id: 'a', type: 'user', content: [{ text: ASK }] },
  { id: 'n', type: 'info', content: 'LEFT OUT' },
  { id: 'b', type: 'gemini', timestamp: iso(START), model: 'gemini-2.5-pro', content: '', tokens: { input: 9100, cached: 0 }, toolCalls: [{ id: 'c1', name: 'read', args: INPUT, result: geminiResult }] },
  { id: 'c', type: 'gemini', timestamp: iso(LATER), model: 'gemini-2.5-pro', content: ANSWER, tokens: { input: 9300, cached: 9000 } },
];
const geminiLines = [
  { sessionId: 'session', projectHash: 'hash' },
  gemini[0],
  { ...gemini[2], toolCalls: undefined, tokens: null },
  { $set: { lastUpdated: iso(START) } },
  gemini[2],
  { id: 'r', type: 'user', content: geminiResult },
  { id: 'x', type: 'gemini', content: 'LEFT OUT' },
  { $rewindTo: 'x' },
  gemini[3],
];

function copilot() {
  const event = (type, data, time = 0) => ({ type, data, timestamp: iso(time) });
  return [
    event('session.start', { selectedModel: MODEL }),
    event('user.message', { content: 'LEFT OUT', transformedContent: ASK }),
    event('assistant.turn_start', {}, START),
    event('assistant.message', { content: '', toolRequests: [{ toolCallId: 'c1', name: 'read', arguments: INPUT }] }),
    event('assistant.usage', { inputTokens: 9100, cacheReadTokens: 0 }),
    event('assistant.message', { content: 'LEFT OUT', parentToolCallId: 'c1' }),
    event('tool.execution_complete', { toolCallId: 'c1', success: true, result: { content: OUTPUT, detailedContent: 'LEFT OUT' } }),
    event('assistant.turn_start', {}, LATER),
    event('assistant.usage', { inputTokens: 9300, cacheReadTokens: 9000 }),
    event('assistant.message', { content: ANSWER }),
  ];
}

/** Later versions save usage, with the id of its call. */
function laterCopilot() {
  const [start, ask, firstTurn, calling, , , result, secondTurn, , answer] = copilot();
  const record = (apiCallId, inputTokens, cacheReadTokens) => ({ type: 'session.usage_record', id: apiCallId, data: { usage: { apiCallId, model: MODEL, inputTokens, cacheReadTokens } } });
  const of = (apiCallId, event) => ({ ...event, id: `reply to ${apiCallId}`, data: { ...event.data, apiCallId } });
  return [{ ...start, data: { selectedModel: 'auto' } }, ask, firstTurn, record('r1', 9100, 0), record('title', 40, 0), of('r1', calling), result, secondTurn, of('r2', answer), of('r2', answer), record('r2', 9300, 9000)];
}

const cline = (modelInfo, first, second) => [
  { role: 'user', content: [text(ASK)] },
  { role: 'assistant', content: [{ type: 'tool_use', id: 'c1', name: 'read', input: INPUT }], ts: START, modelInfo, metrics: first },
  { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: OUTPUT }] },
  { role: 'assistant', content: [text(ANSWER)], ts: LATER, modelInfo, metrics: second },
];

function openHands() {
  const metadata = (id, message, usage) => ({ tool_call_id: 'c1', model_response: { id, model: MODEL, choices: [{ message }], usage } });
  const calling = metadata('r1', { role: 'assistant', content: null, tool_calls: [chatCall] }, chatUsage(9100, 0));
  return [
    { id: 0, source: 'agent', action: 'system', args: { content: 'Be brief.', tools: [] } },
    { id: 1, source: 'user', action: 'message', args: { content: ASK } },
    { id: 2, source: 'environment', observation: 'agent_state_changed', content: 'LEFT OUT' },
    { id: 3, source: 'agent', action: 'read', timestamp: zoneless(START), args: INPUT, tool_call_metadata: calling },
    { id: 4, source: 'agent', observation: 'read', cause: 3, content: OUTPUT, tool_call_metadata: calling },
    { id: 5, source: 'agent', action: 'finish', timestamp: zoneless(LATER), args: { final_thought: ANSWER }, tool_call_metadata: metadata('r2', {}, chatUsage(9300, 9000)) },
  ];
}

function openHandsSdk() {
  const billed = (id, total, read) => ({ response_id: id, model: MODEL, prompt_tokens: total, cache_read_tokens: read });
  const action = (id) => ({ kind: 'ActionEvent', timestamp: zoneless(START), llm_response_id: 'r1', thought: [text('Looking.')], tool_call_id: id, tool_call: { id, ...chatCall.function } });
  return [
    { agent: { llm: { model: MODEL } }, stats: { usage_to_metrics: { agent: { token_usages: [billed('r1', 9100, 0), billed('r2', 9300, 9000)] } } } },
    { kind: 'MessageEvent', source: 'user', llm_message: { content: [text(ASK)] } },
    action('c1'),
    action('c2'),
    { kind: 'ObservationEvent', tool_call_id: 'c1', observation: { content: [text(OUTPUT)] } },
    { kind: 'AgentErrorEvent', tool_call_id: 'c2', error: 'No such file' },
    { kind: 'MessageEvent', source: 'agent', timestamp: zoneless(LATER), llm_response_id: 'r2', llm_message: { content: [text(ANSWER)] } },
  ];
}

const earlyOpenHands = [
  [{ id: 0, source: 'user', action: 'message', args: { content: ASK } }, { observation: 'null', content: '' }],
  [{ id: 1, source: 'agent', action: 'read', timestamp: zoneless(START), args: INPUT }, { source: 'agent', observation: 'read', cause: 1, content: OUTPUT }],
  [{ id: 3, source: 'agent', action: 'message', timestamp: zoneless(LATER), args: { content: ANSWER } }],
];

const sweAgent = (config) => [{
  trajectory: [],
  replay_config: config,
  history: [
    { role: 'user', agent: 'main', content: ASK },
    { role: 'assistant', agent: 'main', content: 'Looking.', thought: 'LEFT OUT', tool_calls: [chatCall] },
    { role: 'tool', agent: 'main', content: OUTPUT, tool_call_ids: ['c1'] },
    { role: 'assistant', agent: 'main', content: ANSWER, tool_calls: null },
  ],
}];
const sweConfig = { agent: { name: 'main', model: { name: MODEL } } };

const mini = (...steps) => [{ trajectory_format: 'mini-swe-agent-1.1', messages: [{ role: 'user', content: ASK }, ...steps, { role: 'exit', content: 'LEFT OUT' }] }];
const miniExtra = (time, usage) => ({ timestamp: time / 1000, response: { model: MODEL, usage, id: 'LEFT OUT' } });
const response = (time, total, cached, item) => ({ object: 'response', model: MODEL, output: [item], usage: { input_tokens: total, input_tokens_details: { cached_tokens: cached } }, extra: { timestamp: time / 1000 } });

/** `turns` are the texts of user and assistant in turn, or whole messages. */
export function chatGpt(title, turns, otherNodes) {
  const message = (turn, index) => (typeof turn === 'string' ? { author: { role: index % 2 ? 'assistant' : 'user' }, content: { content_type: 'text', parts: [turn] } } : turn);
  const nodes = turns.map((turn, index) => [`n${index + 1}`, { parent: `n${index}`, message: message(turn, index) }]);
  return { title, current_node: `n${turns.length}`, mapping: { n0: { parent: null, message: null }, ...Object.fromEntries(nodes), ...otherNodes } };
}
const byChatGpt = (time, recipient, content) => ({ author: { role: 'assistant' }, create_time: time / 1000, recipient, content, metadata: { model_slug: 'gpt-5' } });
const chatGptTurns = [
  ASK,
  byChatGpt(START, 'all', { content_type: 'thoughts', thoughts: [{ content: 'LEFT OUT' }] }),
  byChatGpt(START, 'python', { content_type: 'code', text: 'print(tides)' }),
  { author: { role: 'tool', name: 'python' }, content: { content_type: 'execution_output', text: OUTPUT } },
  byChatGpt(LATER, 'all', { content_type: 'text', parts: [ANSWER] }),
];
const shareGptTurns = [['human', ASK], ['function_call', JSON.stringify(chatCall.function)], ['observation', OUTPUT], ['gpt', ANSWER]];

/** Each has its file's JSON values, and says what its layout lacks. */
export const LOGS = {
  pi: { records: pi() },
  opencode: { records: opencode() },
  'opencode 2': { records: opencode2() },
  'Gemini CLI': { records: [{ sessionId: 'session', messages: gemini }], model: 'gemini-2.5-pro' },
  'Gemini CLI, as lines': { records: geminiLines, model: 'gemini-2.5-pro' },
  'Copilot CLI': { records: copilot() },
  'Copilot CLI, later': { records: laterCopilot() },
  'Cline, cache within': { records: [cline({ modelId: MODEL }, { tokens: { prompt: 9100, cached: 0 } }, { tokens: { prompt: 9300, cached: 9000 } })] },
  'Cline, cache apart': { records: [cline({ modelId: MODEL }, { tokens: { prompt: 100, cached: 9000 } }, { tokens: { prompt: 100, cached: 9200 } })], cacheRead: null },
  'Cline SDK': { records: [{ version: 1, messages: cline({ id: MODEL }, { inputTokens: 100, cacheReadTokens: 0, cacheWriteTokens: 9000 }, { inputTokens: 300, cacheReadTokens: 9000 }) }] },
  OpenHands: { records: [openHands()] },
  'OpenHands SDK': { records: openHandsSdk() },
  'OpenHands, early benchmark': { records: [{ instance_id: 'tides', metadata: { llm_config: { model: MODEL } }, history: earlyOpenHands }], hasUsage: false, hasIds: false },
  'SWE-agent': { records: sweAgent(sweConfig), hasUsage: false, hasTimes: false },
  'SWE-agent, later': { records: sweAgent(JSON.stringify(sweConfig)), hasUsage: false, hasTimes: false },
  'mini-swe-agent': {
    records: mini(
      { role: 'assistant', content: null, tool_calls: [chatCall], extra: miniExtra(START, chatUsage(9100, 0)) },
      { role: 'tool', tool_call_id: 'c1', content: OUTPUT, extra: { raw_output: OUTPUT } },
      { role: 'assistant', content: ANSWER, extra: miniExtra(LATER, chatUsage(9300, 9000)) },
    ),
  },
  'mini-swe-agent, Responses': {
    records: mini(
      response(START, 9100, 0, { type: 'function_call', call_id: 'c1', ...chatCall.function }),
      { type: 'function_call_output', call_id: 'c1', output: OUTPUT },
      response(LATER, 9300, 9000, { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: ANSWER }] }),
    ),
  },
  ChatGPT: { records: [[chatGpt('Tides', chatGptTurns, { x: { parent: 'n1', message: byChatGpt(START, 'all', { parts: ['LEFT OUT'] }) } })]], model: 'gpt-5', hasUsage: false, hasIds: false },
  ShareGPT: { records: [[{ conversations: shareGptTurns.map(([from, value]) => ({ from, value })) }]], model: null, hasUsage: false, hasTimes: false, hasIds: false },
};
