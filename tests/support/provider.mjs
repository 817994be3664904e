// A model provider on loopback that speaks Anthropic Messages, OpenAI Chat Completions and OpenAI Responses.
// It refuses what the real ones refuse, streams, and reports usage from a prompt cache.
import { json } from 'node:stream/consumers';
import { listen } from './listen.mjs';
import { anthropic } from './provider/anthropic.mjs';
import { PromptCache, prefixesOf } from './provider/cache.mjs';
import { beforeNotes } from './provider/content.mjs';
import { openaiChat } from './provider/openai-chat.mjs';
import { openaiResponses } from './provider/openai-responses.mjs';
import { syntheticModel } from './provider/synthetic-model.mjs';
import { violations } from './validity.mjs';

const APIS = { messages: anthropic, completions: openaiChat, responses: openaiResponses };

const sendJson = (response, status, body) => response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

async function sendEvents(response, events, stall) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const [index, event] of events.entries()) {
    if (stall && index === events.length - 3) await stall;
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/**
 * `reply(request)` plays the model, and gives `{ text, calls: [{ id?, name, input }], thinking }`, `{ status }` for a
 * failure, or `{ overflow: true }`. With `stall`, a promise, a stream stops short of its end until that settles.
 * A request is `{ format, model, body, text, toolNames, lastText, lastCall: { name, input, result }, tokens, cached }`.
 * Answered requests are kept in `requests`, invalid ones in `refused`, and those over `window` tokens in `overflows`.
 * `template`, `gemma` or `mistral`, makes roles take turns as those chat templates do; so does a model of such a name.
 */
export async function startProvider({ reply = syntheticModel, window = Infinity, template } = {}) {
  const cache = new PromptCache();
  const log = { requests: [], refused: [], overflows: [] };
  let ids = 0;

  async function serve(incoming, response) {
    // Clients disagree on whether the base URL includes `/v1`.
    const api = APIS[incoming.url.split('?')[0].split('/').at(-1)];
    if (!api) return sendJson(response, 404, { error: { message: `No such path: ${incoming.url}` } });
    const body = await json(incoming);
    const { messages, system, blocks } = api.read(body);
    const { toolNames, lastText, lastCall } = api.read({ ...body, [body.messages ? 'messages' : 'input']: beforeNotes(messages) });
    const prefixes = prefixesOf(body.model, blocks);
    const faults = [...violations(api.format, messages, { model: body.model, system, tools: body.tools, template }), ...(api.faults?.(body, prefixes) ?? [])];
    if (faults.length > 0) {
      log.refused.push(...faults);
      return sendJson(response, 400, api.error(faults.join('; ')));
    }
    const { tokens, digest } = prefixes.at(-1);
    const request = { format: api.format, model: body.model, body, tokens, toolNames, lastText, lastCall, get text() { return JSON.stringify(body); } };
    const answer = tokens > window ? { overflow: true } : await reply(request);
    if (answer.status) return sendJson(response, answer.status, api.error('The synthetic provider was told to fail.'));
    if (answer.overflow) {
      log.overflows.push(request);
      const limit = Math.min(window, tokens - 1);
      return body.stream && api.overflowEvents ? sendEvents(response, api.overflowEvents(body)) : sendJson(response, 400, api.overflow(tokens, limit));
    }
    log.requests.push(Object.assign(request, api.format === 'anthropic' ? cache.useMarked(prefixes) : cache.useImplicit(prefixes)));
    const calls = (answer.calls ?? []).map((call) => ({ id: `call_${++ids}`, ...call }));
    const result = api.result(request, { ...answer, calls, id: ++ids, signature: digest, tokens: Math.ceil(JSON.stringify(answer).length / 4) });
    return body.stream ? sendEvents(response, api.events(result, body), answer.stall) : sendJson(response, 200, result);
  }

  const server = await listen((incoming, response) =>
    serve(incoming, response).catch((error) => {
      if (error.code !== 'ECONNRESET') log.refused.push(error.stack);
      response.destroy();
    }),
  );
  const env = { ANTHROPIC_BASE_URL: server.url, ANTHROPIC_API_KEY: 'synthetic', OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_API_KEY: 'synthetic' };
  return { ...server, ...log, env };
}
