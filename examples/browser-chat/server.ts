// The chat's two routes, which keep the API key out of the page.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { anthropic } from '@ai-sdk/anthropic';
import { convertToModelMessages, createUIMessageStream, generateText, pipeUIMessageStreamToResponse, streamText, toUIMessageStream, type UIMessage } from 'ai';

type Handler = (body: unknown, response: ServerResponse, abortSignal: AbortSignal) => Promise<void>;

/** The SDK hides errors by default. The page needs their words, to show them and to recognise an overflow. */
function reasonOf(error: unknown): string {
  const { message, cause } = Object(error) as Partial<Error>;
  return cause ? `${message}: ${reasonOf(cause)}` : (message ?? String(error));
}

export const chat: Handler = async (body, response, abortSignal) => {
  const messages = await convertToModelMessages((body as { messages: UIMessage[] }).messages);
  const { stream } = streamText({ model: anthropic('claude-sonnet-4-6'), instructions: 'You are a helpful assistant.', messages, abortSignal });
  const reply = toUIMessageStream({
    stream,
    onError: reasonOf,
    messageMetadata: ({ part }) => (part.type === 'finish-step' ? { usage: part.usage, finishReason: part.finishReason } : undefined),
  });
  // The outer stream turns a dropped connection to the provider into an error that the page is sent.
  await pipeUIMessageStreamToResponse({ response, stream: createUIMessageStream({ execute: ({ writer }) => writer.merge(reply), onError: reasonOf }) });
};

export const summarize: Handler = async (body, response, abortSignal) => {
  const { prompt, maxTokens } = body as { prompt: string; maxTokens: number };
  const { text, finishReason, usage } = await generateText({ model: anthropic('claude-haiku-5-5'), prompt, maxOutputTokens: maxTokens, abortSignal });
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ text, finishReason, usage }));
};

export const route = (handler: Handler) => async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
  // These routes spend money, so other pages that are open in the browser may not call them.
  if (request.method !== 'POST' || request.headers['sec-fetch-site'] !== 'same-origin') return void response.writeHead(403).end('Only this page may call this.');
  const pageLeft = new AbortController();
  response.on('close', () => pageLeft.abort());
  try {
    await handler(await json(request), response, pageLeft.signal);
  } catch (error) {
    if (response.headersSent) response.destroy();
    else response.writeHead(502, { 'content-type': 'text/plain; charset=utf-8' }).end(reasonOf(error));
  }
};
