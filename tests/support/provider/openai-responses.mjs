import { halves, normalized, textOf } from './content.mjs';
import { openaiChat } from './openai-chat.mjs';

const OVERFLOW = { message: 'Your input exceeds the context window of this model.', type: 'invalid_request_error', param: 'input', code: 'context_length_exceeded' };
const numbered = (events) => events.map((event, sequence_number) => ({ ...event, sequence_number }));

function itemEvents(item, output_index) {
  const at = { item_id: item.id, output_index };
  const isText = item.type === 'message';
  return [
    { type: 'response.output_item.added', output_index, item: { ...item, status: 'in_progress', ...(isText ? { content: [] } : { arguments: '' }) } },
    ...(isText
      ? halves(item.content[0].text).map((delta) => ({ type: 'response.output_text.delta', ...at, content_index: 0, delta }))
      : halves(item.arguments).map((delta) => ({ type: 'response.function_call_arguments.delta', ...at, delta }))),
    { type: 'response.output_item.done', output_index, item },
  ];
}

export const openaiResponses = {
  format: 'openai-responses',
  error: openaiChat.error,
  overflow: () => ({ error: OVERFLOW }),
  /** When streaming, this API answers 200 and reports an overflow as an event. */
  overflowEvents: ({ model }) => numbered([
    { type: 'response.created', response: { id: 'resp_overflow', object: 'response', created_at: 1, model, status: 'in_progress', output: [] } },
    { type: 'error', error: OVERFLOW },
  ]),

  read({ input, instructions, tools = [] }) {
    const items = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
    const result = items.slice(items.findLastIndex(({ role, type }) => role === 'assistant' || type === 'function_call') + 1).findLast(({ type }) => type === 'function_call_output');
    const call = result && items.findLast(({ type, call_id }) => type === 'function_call' && call_id === result.call_id);
    return {
      messages: items,
      system: instructions,
      blocks: [...tools, { instructions }, ...items.map(normalized)],
      toolNames: tools.map(({ name }) => name),
      lastText: textOf(items.findLast(({ role }) => role === 'user')?.content),
      lastCall: call && { name: call.name, input: JSON.parse(call.arguments), result: textOf(result.output) },
    };
  },

  result: ({ model, tokens, cached }, answer) => ({
    id: `resp_${answer.id}`,
    object: 'response',
    created_at: 1,
    model,
    status: 'completed',
    output: [
      ...(answer.text ? [{ type: 'message', id: `msg_${answer.id}`, role: 'assistant', status: 'completed', content: [{ type: 'output_text', text: answer.text, annotations: [] }] }] : []),
      ...answer.calls.map(({ id, name, input }) => ({ type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: JSON.stringify(input), status: 'completed' })),
    ],
    usage: {
      input_tokens: tokens,
      input_tokens_details: { cached_tokens: cached },
      output_tokens: answer.tokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: tokens + answer.tokens,
    },
  }),

  events: (response) => numbered([
    { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
    ...response.output.flatMap(itemEvents),
    { type: 'response.completed', response },
  ]),
};
