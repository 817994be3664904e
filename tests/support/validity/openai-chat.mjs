import { breakpoint, isBlank, listOf, markerBudget, partsOf, unanswered } from './common.mjs';
import { isDeepSeek, isGpt } from './models.mjs';

const PARTS = {
  system: ['text'],
  developer: ['text'],
  user: ['text', 'image_url', 'input_audio', 'file'],
  assistant: ['text', 'refusal'],
  tool: ['text'],
  function: ['text'],
};
const KNOWN_PARTS = new Set(Object.values(PARTS).flat());

function* content(message, at, { model, tools }) {
  const { role, tool_calls: calls } = message;
  if (Array.isArray(message.content) && message.content.length === 0) yield `empty_content: ${at}`;
  if (role === 'assistant') {
    if (calls?.length === 0) yield `empty_calls: ${at}`;
    if (message.content == null && !calls && !message.function_call && !message.refusal && !message.audio) yield `empty_content: ${at}`;
    if (isDeepSeek(model) && listOf(tools).length > 0 && typeof message.reasoning_content !== 'string') yield `missing_reasoning: ${at}`;
  } else if (message.content == null && role !== 'function') yield `empty_content: ${at}`;

  yield* breakpoint(message.prompt_cache_breakpoint, false, model, at);
  for (const part of listOf(message.content)) {
    if (KNOWN_PARTS.has(part.type) && !PARTS[role].includes(part.type)) yield `misplaced_part: ${part.type} in ${at}`;
    yield* breakpoint(part.prompt_cache_breakpoint, part.type !== 'refusal', model, at);
    if (part.cache_control && isGpt(model)) yield `marker_unsupported: ${model} takes no cache_control (${at})`;
    if (part.cache_control && part.type === 'text' && isBlank(part.text)) yield `unmarkable: empty text in ${at}`;
  }
}

export function* openaiChat(messages, request) {
  const open = new Set();
  for (const [index, message] of messages.entries()) {
    const at = `message ${index}`;
    if (!PARTS[message.role]) {
      yield `bad_role: ${message.role} in ${at}`;
      continue;
    }
    yield* content(message, at, request);
    if (message.role === 'tool') {
      if (!open.delete(message.tool_call_id)) yield `orphan_result: ${message.tool_call_id} in ${at}`;
      continue;
    }
    yield* unanswered(open, at);
    for (const call of listOf(message.tool_calls)) {
      if (open.has(call.id)) yield `duplicate_call: ${call.id} in ${at}`;
      open.add(call.id);
    }
  }
  if (!request.allowPending) yield* unanswered(open, 'the end');
  const markable = [...listOf(request.tools), ...messages.flatMap((message) => [...partsOf(message.content), message])];
  yield* markerBudget(markable.map((holder) => holder.cache_control));
}
