import { partsOf } from '../validity/common.mjs';
import { halves, normalized, textOf } from './content.mjs';

const BINDS_THINKING = /-5-[5-9]/;
const error = (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } });

function streamed(block) {
  if (block.type === 'text') return [{ ...block, text: '' }, halves(block.text).map((text) => ({ type: 'text_delta', text }))];
  if (block.type === 'tool_use') return [{ ...block, input: {} }, halves(JSON.stringify(block.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json }))];
  return [{ type: 'thinking', thinking: '' }, [{ type: 'thinking_delta', thinking: block.thinking }, { type: 'signature_delta', signature: block.signature }]];
}

export const anthropic = {
  format: 'anthropic',
  error,
  overflow: (tokens, limit) => error(`prompt is too long: ${tokens} tokens > ${limit} maximum`),

  read({ messages, system, tools = [], cache_control }) {
    const blocks = messages.flatMap(({ role, content }) => partsOf(content).map((block) => ({ role, ...normalized(block) })));
    // A marker on the request stands for one on its last block.
    if (cache_control) blocks.push({ ...blocks.pop(), cache_control });
    const result = blocks.slice(blocks.findLastIndex(({ role }) => role === 'assistant') + 1).findLast(({ type }) => type === 'tool_result');
    const call = result && blocks.findLast(({ id }) => id === result.tool_use_id);
    return {
      messages,
      system,
      blocks: [...tools, ...partsOf(system), ...blocks],
      toolNames: tools.map(({ name }) => name),
      lastText: blocks.findLast(({ role, type }) => role === 'user' && type === 'text')?.text ?? '',
      lastCall: call && { name: call.name, input: call.input, result: textOf(result.content) },
    };
  },

  /** The rules that only the party who signed the thinking, or stores the cache, can check. */
  *faults({ model }, prefixes) {
    if (prefixes.filter(({ block }) => block.cache_control).length > 4) yield 'more than four cache markers, counting that of the request';
    for (const { block, before } of prefixes) {
      if (block.type === 'thinking' && BINDS_THINKING.test(model) && block.signature !== before) yield 'thinking is bound to a different conversation';
      if (block.type === 'tool_result' && block.content?.some((part) => part.cache_control)) yield 'cache_control belongs on tool_result, not in its content';
    }
  },

  result: ({ model, tokens, cached, written }, answer) => ({
    id: `msg_${answer.id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [
      ...(answer.thinking ? [{ type: 'thinking', thinking: answer.thinking, signature: answer.signature }] : []),
      ...(answer.text ? [{ type: 'text', text: answer.text }] : []),
      ...answer.calls.map((call) => ({ type: 'tool_use', ...call })),
    ],
    stop_reason: answer.calls.length > 0 ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: tokens - cached - written, cache_read_input_tokens: cached, cache_creation_input_tokens: written, output_tokens: answer.tokens },
  }),

  events: (message) => [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null, usage: { ...message.usage, output_tokens: 0 } } },
    ...message.content.map(streamed).flatMap(([content_block, deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: message.stop_reason, stop_sequence: null }, usage: { output_tokens: message.usage.output_tokens } },
    { type: 'message_stop' },
  ],
};
