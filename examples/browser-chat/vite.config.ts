// The compactor needs no plugin. This one is the chat's server, which keeps the API key out of the page.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { anthropic } from '@ai-sdk/anthropic';
import { convertToModelMessages, generateText, pipeUIMessageStreamToResponse, streamText, toUIMessageStream, type UIMessage } from 'ai';
import { defineConfig, type Connect } from 'vite';

async function chat(request: IncomingMessage, response: ServerResponse) {
  const { messages } = (await json(request)) as { messages: UIMessage[] };
  const { stream } = streamText({ model: anthropic('claude-sonnet-4-6'), instructions: 'You are a helpful assistant.', messages: await convertToModelMessages(messages) });
  await pipeUIMessageStreamToResponse({
    response,
    stream: toUIMessageStream({ stream, messageMetadata: ({ part }) => (part.type === 'finish-step' ? { usage: part.usage } : undefined) }),
  });
}

async function summarize(request: IncomingMessage, response: ServerResponse) {
  const { prompt, maxTokens } = (await json(request)) as { prompt: string; maxTokens: number };
  const { text, finishReason, usage } = await generateText({ model: anthropic('claude-haiku-5-5'), prompt, maxOutputTokens: maxTokens });
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ text, finishReason, usage }));
}

const route = (handler: typeof chat): Connect.NextHandleFunction => (request, response, next) => {
  // These routes spend money, so other pages that are open in the browser may not call them.
  if (request.method !== 'POST' || request.headers['sec-fetch-site'] !== 'same-origin') response.writeHead(403).end('Only this page may call this.');
  else handler(request, response).catch(next);
};

export default defineConfig({
  plugins: [{
    name: 'chat-api',
    // The function that is returned runs after Vite has set up its check of the Host header.
    configureServer: ({ middlewares }) => () => {
      middlewares.use('/api/chat', route(chat)).use('/api/summarize', route(summarize));
    },
  }],
});
