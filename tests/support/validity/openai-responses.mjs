import { breakpoint, listOf, unanswered } from './common.mjs';

const PAIRED = ['function', 'custom_tool', 'computer', 'shell', 'local_shell', 'apply_patch', 'clock'];
const CALL_OF = new Map([
  ...PAIRED.map((name) => [`${name}_call_output`, `${name}_call`]),
  ['tool_search_output', 'tool_search_call'],
  ['program_output', 'program'],
]);
const CALLS = new Set(CALL_OF.values());
const FROM_CALLER = new Set(['mcp_approval_response', 'configuration_update', 'additional_tools', 'compaction_trigger', 'compaction']);

const typeOf = (item) => item.type ?? (item.role ? 'message' : 'item_reference');
export const fromModel = (item) => (typeOf(item) === 'message' ? item.role === 'assistant' : !CALL_OF.has(item.type) && !FROM_CALLER.has(item.type));
const runsOnServer = (item) => item.type?.startsWith('tool_search') && item.execution !== 'client';

function* parts(item, at, model) {
  const isMessage = typeOf(item) === 'message';
  if (isMessage && !['user', 'assistant', 'system', 'developer'].includes(item.role)) yield `bad_role: ${item.role} in ${at}`;
  if (isMessage && typeof item.content !== 'string' && listOf(item.content).length === 0) yield `empty_content: ${at}`;
  if (item.type === 'function_call_output' && typeof item.output !== 'string' && !Array.isArray(item.output)) yield `bad_output: ${at}`;
  yield* breakpoint(item.prompt_cache_breakpoint, false, model, at);
  for (const part of [...listOf(item.content), ...listOf(item.output)]) {
    const isInput = part.type?.startsWith('input_') ?? false;
    const wrongSide = item.role === 'assistant' ? isInput : part.type === 'output_text' || part.type === 'refusal';
    if (part.type === 'text' || (isMessage && wrongSide)) yield `misplaced_part: ${part.type} in ${at}`;
    if (part.cache_control) yield `marker_unsupported: cache_control in ${at}`;
    yield* breakpoint(part.prompt_cache_breakpoint, isInput, model, at);
  }
}

/** The server remembers which item followed each reasoning item, and wants both or neither. */
function* reasoningPairs(items, history) {
  const sent = new Map(items.map((item, index) => [item.id, index]));
  for (const [index, item] of history.entries()) {
    const next = history[index + 1];
    if (item.type !== 'reasoning' || !item.id || !next?.id || next.type === 'reasoning' || !fromModel(next)) continue;
    if (sent.has(next.id) && !sent.has(item.id)) yield `missing_reasoning: ${next.id} is sent without ${item.id}`;
    if (sent.has(item.id) && items[sent.get(item.id) + 1]?.id !== next.id) yield `lone_reasoning: ${item.id} is not followed by ${next.id}`;
  }
}

export function* openaiResponses(items, { model, allowPending, history }) {
  const open = new Map();
  const approvals = new Set();
  const ids = new Set();
  for (const [index, item] of items.entries()) {
    const at = `item ${index}`;
    const next = items[index + 1];
    yield* parts(item, at, model);
    // A local shell output names its call in `id`.
    const callId = item.call_id ?? item.id;
    if (item.id && item.type !== 'local_shell_call_output') {
      if (ids.has(item.id)) yield `duplicate_item: ${item.id} in ${at}`;
      ids.add(item.id);
    }
    if (runsOnServer(item)) continue;
    if (CALLS.has(item.type)) {
      if (open.has(callId)) yield `duplicate_call: ${callId} in ${at}`;
      open.set(callId, item.type);
    } else if (CALL_OF.has(item.type)) {
      if (open.get(callId) === CALL_OF.get(item.type)) open.delete(callId);
      else yield `orphan_result: ${callId} in ${at}`;
    } else if (item.type === 'reasoning') {
      if (next ? !fromModel(next) : !allowPending) yield `lone_reasoning: ${at} lacks the item that followed it`;
    } else if (item.type === 'mcp_approval_request') approvals.add(item.id);
    else if (item.type === 'mcp_approval_response' && !approvals.delete(item.approval_request_id)) yield `orphan_approval: ${at}`;
    else if (item.type === 'compaction_trigger' && next) yield `misplaced_compaction: the trigger in ${at} is not last`;
  }
  if (allowPending) {
    const lastTyped = items.findLastIndex((item) => item.role === 'user');
    for (const item of items.slice(lastTyped + 1)) open.delete(item.call_id);
  }
  yield* unanswered(open, 'the end');
  if (history) yield* reasoningPairs(items, history);
}
