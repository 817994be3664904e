// The three APIs of llama-server, each through its official SDK.
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';

const TOOL = { name: 'read_gauge', description: 'Reads one gauge.' };
const SCHEMA = { type: 'object', properties: { gauge: { type: 'integer' } }, required: ['gauge'] };
const client = { apiKey: 'none', maxRetries: 0 };

/**
 * `ask` gives the reply's text, the messages to append, the server's usage object, and from
 * that the input and the cached tokens. `step` writes a call and its result, since SmolLM2 is too small to call a tool.
 */
export const APIS = {
  'openai-chat': {
    tools: [{ type: 'function', function: { ...TOOL, parameters: SCHEMA } }],
    step: (id, input, content) => [
      { role: 'assistant', content: null, tool_calls: [{ id, type: 'function', function: { name: TOOL.name, arguments: JSON.stringify(input) } }] },
      { role: 'tool', tool_call_id: id, content },
    ],
    async ask({ url, model }, messages, { tools, maxTokens }) {
      const openai = new OpenAI({ ...client, baseURL: `${url}/v1` });
      const { choices, usage } = await openai.chat.completions.create({ model, messages, tools, max_tokens: maxTokens, temperature: 0 });
      const { message } = choices[0];
      return { text: message.content, added: [message], usage, input: usage.prompt_tokens, cached: usage.prompt_tokens_details.cached_tokens };
    },
  },

  'openai-responses': {
    tools: [{ type: 'function', ...TOOL, parameters: SCHEMA }],
    step: (call_id, input, output) => [
      { type: 'function_call', call_id, name: TOOL.name, arguments: JSON.stringify(input) },
      { type: 'function_call_output', call_id, output },
    ],
    async ask({ url, model }, input, { tools, maxTokens }) {
      const openai = new OpenAI({ ...client, baseURL: `${url}/v1` });
      const { output, output_text, usage } = await openai.responses.create({ model, input, tools, max_output_tokens: maxTokens, temperature: 0 });
      return { text: output_text, added: output, usage, input: usage.input_tokens, cached: usage.input_tokens_details.cached_tokens };
    },
  },

  anthropic: {
    tools: [{ ...TOOL, input_schema: SCHEMA }],
    step: (id, input, content) => [
      { role: 'assistant', content: [{ type: 'tool_use', id, name: TOOL.name, input }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content }] },
    ],
    async ask({ url, model }, messages, { tools, maxTokens }) {
      const anthropic = new Anthropic({ ...client, baseURL: url });
      const { content, usage } = await anthropic.messages.create({ model, messages, tools, max_tokens: maxTokens, temperature: 0 });
      const [text, cached] = [content.map((block) => block.text).join(''), usage.cache_read_input_tokens];
      return { text, added: [{ role: 'assistant', content }], usage, input: usage.input_tokens + cached, cached };
    },
  },
};
