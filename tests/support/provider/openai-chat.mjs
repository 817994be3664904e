import { halves, normalized, textOf } from './content.mjs';

const error = (message, code = null) => ({ error: { message, type: 'invalid_request_error', param: null, code } });

export const openaiChat = {
  format: 'openai-chat',
  error,
  overflow: (tokens, limit) => error(`This model's maximum context length is ${limit} tokens. However, your messages resulted in ${tokens} tokens.`, 'context_length_exceeded'),

  read({ messages, tools = [] }) {
    const result = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1).findLast(({ role }) => role === 'tool');
    const call = result && messages.flatMap((message) => message.tool_calls ?? []).findLast(({ id }) => id === result.tool_call_id)?.function;
    return {
      messages,
      blocks: [...tools, ...messages.map(normalized)],
      toolNames: tools.map((tool) => tool.function.name),
      lastText: textOf(messages.findLast(({ role }) => role === 'user')?.content),
      lastCall: call && { name: call.name, input: JSON.parse(call.arguments), result: textOf(result.content) },
    };
  },

  result({ model, tokens, cached }, answer) {
    const tool_calls = answer.calls.map(({ id, name, input }) => ({ id, type: 'function', function: { name, arguments: JSON.stringify(input) } }));
    const message = { role: 'assistant', content: answer.text ?? null, ...(tool_calls.length > 0 && { tool_calls }) };
    return {
      id: `chatcmpl-${answer.id}`,
      object: 'chat.completion',
      created: 1,
      model,
      choices: [{ index: 0, message, finish_reason: tool_calls.length > 0 ? 'tool_calls' : 'stop' }],
      usage: { prompt_tokens: tokens, completion_tokens: answer.tokens, total_tokens: tokens + answer.tokens, prompt_tokens_details: { cached_tokens: cached } },
    };
  },

  events({ choices: [{ message, finish_reason }], usage, ...completion }, body) {
    const chunk = (choices) => ({ ...completion, object: 'chat.completion.chunk', choices });
    const deltas = [
      { role: 'assistant' },
      ...(message.content ? halves(message.content).map((content) => ({ content })) : []),
      ...(message.tool_calls ?? []).map((call, index) => ({ tool_calls: [{ index, ...call }] })),
    ];
    return [
      ...deltas.map((delta) => chunk([{ index: 0, delta, finish_reason: null }])),
      chunk([{ index: 0, delta: {}, finish_reason }]),
      ...(body.stream_options?.include_usage ? [{ ...chunk([]), usage }] : []),
      '[DONE]',
    ];
  },
};
