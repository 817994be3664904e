// Writes a synthetic run's steps in a provider's own message format.

export interface ToolSpec {
  name: string;
  description: string;
  parameters: object;
}

export interface AnsweredCall {
  id: string;
  name: string;
  input: Record<string, unknown>;
  output: string;
}

interface Writer {
  tool(spec: ToolSpec): unknown;
  /** The model's message, then the results of its calls. */
  step(text: string, calls: AnsweredCall[]): unknown[];
}

export const WRITERS = {
  anthropic: {
    tool: ({ parameters, ...named }) => ({ ...named, input_schema: parameters }),
    step(text, calls) {
      const uses = calls.map(({ id, name, input }) => ({ type: 'tool_use', id, name, input }));
      const results = calls.map(({ id, output }) => ({ type: 'tool_result', tool_use_id: id, content: output }));
      const reply = { role: 'assistant', content: [...(text ? [{ type: 'text', text }] : []), ...uses] };
      return calls.length > 0 ? [reply, { role: 'user', content: results }] : [reply];
    },
  },
  'openai-chat': {
    tool: (spec) => ({ type: 'function', function: spec }),
    step(text, calls) {
      const uses = calls.map(({ id, name, input }) => ({ id, type: 'function', function: { name, arguments: JSON.stringify(input) } }));
      return [
        { role: 'assistant', content: text || null, ...(calls.length > 0 && { tool_calls: uses }) },
        ...calls.map(({ id, output }) => ({ role: 'tool', tool_call_id: id, content: output })),
      ];
    },
  },
  'openai-responses': {
    tool: (spec) => ({ type: 'function', ...spec }),
    step: (text, calls) => [
      ...(text ? [{ role: 'assistant', content: text }] : []),
      ...calls.map(({ id, name, input }) => ({ type: 'function_call', call_id: id, name, arguments: JSON.stringify(input) })),
      ...calls.map(({ id, output }) => ({ type: 'function_call_output', call_id: id, output })),
    ],
  },
} satisfies Record<string, Writer>;
