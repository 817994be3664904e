// Each way in that many users can share. `start({ url, fetch, summarize })` gives a function that plays one turn of a user:
// it takes the user's turns so far, each with the messages that answered it, and gives those that answer the last.
import { createAnthropic } from '@ai-sdk/anthropic';
import Anthropic from '@anthropic-ai/sdk';
import { ChatAnthropic } from '@langchain/anthropic';
import { MemorySaver, REMOVE_ALL_MESSAGES } from '@langchain/langgraph';
import { HumanMessage, RemoveMessage } from '@langchain/core/messages';
import { generateText, isStepCount, streamText } from 'ai';
import { withCompaction } from 'context-compactor/ai-sdk';
import { compactingFetch } from 'context-compactor/fetch';
import { compactionMiddleware } from 'context-compactor/langchain';
import { createAgent, dynamicSystemPromptMiddleware } from 'langchain';

process.env.LANGSMITH_TRACING = 'false';

export const REPLY_TOKENS = 1_000;
const MODEL = 'claude-sonnet-4-6';
const maxTokens = 4_000;

const historyOf = (turns, asked) => turns.flatMap((turn) => [asked(turn), ...(turn.answer ?? [])]);
const blocks = ({ text, image }, imageBlock) => [{ type: 'text', text }, ...(image ? [imageBlock(image)] : [])];

async function streamed(options) {
  const result = streamText({ ...options, onError() {} });
  for await (const part of result.stream) if (part.type === 'error' || part.type === 'abort') throw part.error ?? options.abortSignal.reason;
  return result;
}

const aiSdk = (call, encode) => ({ url, fetch, summarize }) => {
  const { model, tools } = withCompaction(createAnthropic({ baseURL: url, apiKey: 'shared', fetch })(MODEL), { maxTokens, summarize });
  return async ({ id, system, turns, isNamed }, abortSignal) => {
    const file = (image) => ({ type: 'file', mediaType: 'image/png', data: encode(image) });
    const messages = historyOf(turns, (turn) => ({ role: 'user', content: blocks(turn, file) }));
    const providerOptions = isNamed ? { contextCompactor: { conversation: `user ${id}` } } : undefined;
    return (await call({ model, tools, instructions: system, messages, providerOptions, abortSignal, maxOutputTokens: REPLY_TOKENS, maxRetries: 0, stopWhen: isStepCount(3) })).responseMessages;
  };
};

function langchain({ url, fetch, summarize }) {
  const systems = new Map();
  const agent = createAgent({
    model: new ChatAnthropic({ model: MODEL, anthropicApiUrl: url, apiKey: 'shared', maxTokens: REPLY_TOKENS, maxRetries: 0, clientOptions: { fetch } }),
    middleware: [dynamicSystemPromptMiddleware((_, runtime) => systems.get(runtime.configurable.thread_id)), compactionMiddleware({ maxTokens, summarize, tools: true })],
    checkpointer: new MemorySaver(),
  });
  return async ({ id, system, turns }, signal) => {
    systems.set(`user ${id}`, system);
    const history = historyOf(turns, (turn) => new HumanMessage({ content: blocks(turn, (data) => ({ type: 'image', mimeType: 'image/png', data })) }));
    const input = { messages: [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), ...history] };
    return (await agent.invoke(input, { configurable: { thread_id: `user ${id}` }, signal })).messages.slice(history.length);
  };
}

const throughFetch = (options) => ({ url, fetch }) => {
  const client = new Anthropic({ baseURL: url, apiKey: 'shared', maxRetries: 0, fetch: compactingFetch({ maxTokens, fetch, ...options() }) });
  return async ({ id, system, turns, isNamed }, signal) => {
    const messages = historyOf(turns, (turn) => ({ role: 'user', content: blocks(turn, (data) => ({ type: 'image', source: { type: 'base64', media_type: 'image/png', data } })) }));
    const [request, settings] = [{ model: MODEL, max_tokens: REPLY_TOKENS, system, messages }, { signal, headers: isNamed ? { 'x-compactor-conversation': `user ${id}` } : {} }];
    const { content } = await (id % 2 ? client.messages.create(request, settings) : client.messages.stream(request, settings).finalMessage());
    return [{ role: 'assistant', content }];
  };
};

export const WAYS = {
  generateText: aiSdk(generateText, (image) => Buffer.from(image, 'base64')),
  streamText: aiSdk(streamed, (image) => image),
  LangChain: langchain,
  fetch: throughFetch(() => ({})),
  'fetch with a store': throughFetch(() => ({ store: new Map() })),
};
