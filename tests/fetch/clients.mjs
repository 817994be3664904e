// Each client as `start(url, fetch, apiKey)`, which gives `ask(history, { stream, signal })` for the reply's text.
import { createAnthropic } from '@ai-sdk/anthropic';
import Anthropic from '@anthropic-ai/sdk';
import { generateText, streamText } from 'ai';
import OpenAI from 'openai';

export const SYSTEM = 'You answer questions.';
const openai = (url, fetch, apiKey = 'synthetic') => new OpenAI({ baseURL: `${url}/v1`, apiKey, fetch, maxRetries: 0 });

export const CLIENTS = {
  'OpenAI Chat'(...settings) {
    const { completions } = openai(...settings).chat;
    return async (history, { stream, signal } = {}) => {
      const request = { model: 'gpt-5.4-mini', messages: [{ role: 'system', content: SYSTEM }, ...history] };
      const reply = stream ? completions.stream({ ...request, stream_options: { include_usage: true } }, { signal }).finalChatCompletion() : completions.create(request, { signal });
      return (await reply).choices[0].message.content;
    };
  },
  'OpenAI Responses'(...settings) {
    const { responses } = openai(...settings);
    return async (input, { stream, signal } = {}) => {
      const reply = await responses.create({ model: 'gpt-5.4-mini', instructions: SYSTEM, input, stream }, { signal });
      if (!stream) return reply.output_text;
      const events = await Array.fromAsync(reply);
      signal?.throwIfAborted();
      return events.map(({ delta }) => delta ?? '').join('');
    };
  },
  Anthropic(baseURL, fetch, apiKey = 'synthetic') {
    const client = new Anthropic({ baseURL, apiKey, fetch, maxRetries: 0 });
    return async (messages, { stream, signal } = {}) => {
      const request = { model: 'claude-sonnet-4-6', max_tokens: 1_000, system: SYSTEM, messages };
      return (await (stream ? client.messages.stream(request, { signal }).finalMessage() : client.messages.create(request, { signal }))).content[0].text;
    };
  },
  'AI SDK'(baseURL, fetch, apiKey = 'synthetic') {
    const model = createAnthropic({ baseURL, apiKey, fetch })('claude-sonnet-4-6');
    return async (messages, { stream, signal } = {}) => {
      const request = { model, instructions: SYSTEM, messages, maxRetries: 0, abortSignal: signal };
      return stream ? streamText(request).text : (await generateText(request)).text;
    };
  },
};
