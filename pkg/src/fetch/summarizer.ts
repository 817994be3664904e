// Asks for summaries at the request's own address, with its own credentials.
import type { Format, Reply, SummarizeRequest } from 'context-compactor';
import { pathFor, readReply, summaryBody, type WireReply } from 'context-compactor/sharing';
import type { Body } from './body.js';
import type { Call } from './call.js';

/** A server that refuses the agent's settings or prefix for this job may still take the bare prompt. */
const REFUSALS = new Set([400, 413, 422]);

const said = (format: Format, text: string): unknown => (format === 'gemini' ? { role: 'user', parts: [{ text }] } : { role: 'user', content: text });

export function summarizer(call: Call, body: Body, format: Format, model: string | undefined): (request: SummarizeRequest) => Promise<Reply> {
  /** Gives the status if the provider refuses. Its words are left out, since some repeat the key. */
  async function ask(messages: unknown[], overPrefix: boolean, { maxTokens, signal }: SummarizeRequest): Promise<WireReply | number> {
    const start = summaryBody(call.path, body.with([]), maxTokens, overPrefix, model);
    const path = model === undefined ? call.path : pathFor(call.path, model);
    const response = await call.send({ body: `${start}[${body.list(messages)}]}`, path, signal, isExtra: true });
    const text = await response.text();
    return response.ok ? readReply(call.path, text) : response.status;
  }

  function answer(reply: WireReply | number, paidBefore?: WireReply): Reply {
    if (typeof reply === 'number') throw new Error(`The provider answered ${reply}`);
    if (reply.error !== null || reply.finishReason === null) throw new Error("The provider's reply broke off");
    const usage = paidBefore ? { ...reply.usage, iterations: [paidBefore.usage, reply.usage] } : reply.usage;
    return { text: reply.text, finishReason: reply.calls.length > 0 ? 'tool_calls' : reply.finishReason, usage };
  }

  return async (request) => {
    const alone = () => ask([said(format, request.prompt)], false, request);
    if (model !== undefined || request.messages.length === 1) return answer(await alone());
    const first = await ask(request.messages, true, request);
    if (typeof first === 'number') return answer(REFUSALS.has(first) ? await alone() : first);
    // With its tools before it, an agent's model may carry on with the task.
    return first.calls.length > 0 ? answer(await alone(), first) : answer(first);
  };
}
