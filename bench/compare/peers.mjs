// Each peer's own way to shrink a history. All are called at the same sizes, so that their token counters play no part in when.
import { Janitor } from '@context-chef/core';
import { AIMessage, HumanMessage, SystemMessage, ToolMessage, trimMessages } from '@langchain/core/messages';
import { createCompactFunction } from 'agents/sessions';
import { pruneMessages } from 'ai';
import { ClearToolUsesEdit, countTokensApproximately, summarizationMiddleware } from 'langchain';
import { textOf } from './chat.mjs';

/**
 * @typedef {import('./chat.mjs').Message} Message
 * @typedef {{ keepTokens: number, count: (messages: Message[]) => number, summarize: (prompt: string) => Promise<string> }} Means
 * @typedef {(messages: Message[], means: Means) => Promise<Message[]>} Peer Takes and gives a history without its system prompt.
 */

const KEPT_RESULTS = 3;
const SUMMARY_NAME = 'summary';
/** CliffCompaction's limits, in characters. */
const [CALL_START, SHORT_RESULT] = [150, 500];

function inputOf({ function: { arguments: text } }) {
  try {
    return JSON.parse(text);
  } catch {
    // Some tools take plain text.
    return { input: text };
  }
}

/** Its id is its place, so that what comes back can be traced. */
function toLangChain({ role, content, tool_calls: calls = [], tool_call_id }, index) {
  const tool_calls = calls.map((call) => ({ id: call.id, name: call.function.name, args: inputOf(call) }));
  const [Kind, fields] = { user: [HumanMessage], system: [SystemMessage], assistant: [AIMessage, { tool_calls }], tool: [ToolMessage, { tool_call_id }] }[role];
  return new Kind({ id: String(index), content, ...fields });
}

/** @param {Message[]} messages @param {(converted: any[]) => Promise<any[]>} shrink */
async function inLangChain(messages, shrink) {
  const shrunk = await shrink(messages.map(toLangChain));
  return shrunk.map((message) => {
    const content = textOf(message.content);
    if (message.type === 'tool') return messages[message.id] ?? { role: 'tool', tool_call_id: message.tool_call_id, content };
    return messages[message.id]?.content === content ? messages[message.id] : { role: 'user', content };
  });
}

function toModelMessage({ role, content, tool_calls: calls = [], tool_call_id: toolCallId }) {
  if (role === 'tool') return { role, content: [{ type: 'tool-result', toolCallId, toolName: '', output: { type: 'text', value: content } }] };
  return { role, content: [{ type: 'text', text: content }, ...calls.map((call) => ({ type: 'tool-call', toolCallId: call.id, toolName: call.function.name, input: inputOf(call) }))] };
}

/** One UI message holds a reply and its results. */
function toUiMessages(messages) {
  const results = new Map(messages.map(({ tool_call_id: id, content }) => [id, content]));
  const toolPart = (call) => ({ type: 'dynamic-tool', toolCallId: call.id, toolName: call.function.name, input: inputOf(call), output: results.get(call.id) });
  return messages.flatMap(({ role, name, content, tool_calls: calls = [] }, index) =>
    role === 'tool' ? [] : { id: name === SUMMARY_NAME ? `compaction_${index}` : String(index), role, parts: [{ type: 'text', text: content }, ...calls.map(toolPart)] },
  );
}

/** What CliffCompaction keeps of an old message. */
function truncated({ role, content, tool_calls: calls = [] }) {
  if (role === 'tool' && content.length > SHORT_RESULT) return [];
  return [content, ...calls.map((call) => `${call.function.name} ${call.function.arguments.slice(0, CALL_START)}`)].filter(Boolean);
}

/** @type {Record<string, Peer>} */
export const PEERS = {
  'LangChain summary': (messages, { keepTokens, summarize }) =>
    inLangChain(messages, async (converted) => {
      const model = { invoke: async (prompt) => new AIMessage(await summarize(prompt)) };
      const { beforeModel } = summarizationMiddleware({ model, trigger: { tokens: 1 }, keep: { tokens: keepTokens } });
      return (await beforeModel({ messages: converted }, { context: {} }))?.messages.slice(1) ?? converted;
    }),

  'LangChain trimMessages': (messages, { keepTokens, count }) =>
    inLangChain(messages, (converted) => {
      const tokenCounter = (some) => count(some.map(({ id }) => messages[id]));
      return trimMessages(converted, { maxTokens: keepTokens, strategy: 'last', startOn: ['human', 'ai'], tokenCounter });
    }),

  'LangChain ClearToolUsesEdit': (messages) =>
    inLangChain(messages, async (converted) => {
      await new ClearToolUsesEdit({ trigger: { tokens: 1 }, keep: { messages: KEPT_RESULTS } }).apply({ messages: converted, countTokens: countTokensApproximately });
      return converted;
    }),

  async 'AI SDK pruneMessages'(messages) {
    const pruned = pruneMessages({ messages: messages.map(toModelMessage), toolCalls: `before-last-${2 * KEPT_RESULTS}-messages` });
    const keptIds = new Set(pruned.flatMap(({ content }) => content.map((part) => part.toolCallId)));
    return messages.flatMap((message) => {
      if (!message.tool_calls) return message.role !== 'tool' || keptIds.has(message.tool_call_id) ? message : [];
      const calls = message.tool_calls.filter((call) => keptIds.has(call.id));
      if (calls.length === message.tool_calls.length) return message;
      return message.content || calls.length > 0 ? { ...message, tool_calls: calls } : [];
    });
  },

  'context-chef'(messages, { keepTokens, count, summarize }) {
    const compressionModel = (shown) => summarize(shown.map(({ content, tool_calls: calls }) => textOf([content, calls && JSON.stringify(calls)])).join('\n'));
    const contextWindow = count(messages) - 1;
    const preserveRatio = Math.min(1, keepTokens / contextWindow);
    return new Janitor({ contextWindow, triggerRatio: 1, preserveRatio, tokenizer: count, compressionModel, logger: { warn() {} } }).compress(messages);
  },

  async 'Cloudflare Agents'(messages, { keepTokens, summarize }) {
    const range = await createCompactFunction({ summarize, keepRecentTokens: keepTokens })(toUiMessages(messages));
    if (!range) return messages;
    let end = Number(range.toMessageId) + 1;
    while (messages[end]?.role === 'tool') end++;
    const head = messages.slice(0, Number(range.fromMessageId)).filter(({ name }) => name !== SUMMARY_NAME);
    return [...head, { role: 'assistant', name: SUMMARY_NAME, content: range.summary }, ...messages.slice(end)];
  },

  // It is a Python proxy, so this follows the rule in its paper, arXiv 2609.26779.
  async CliffCompaction(messages, { keepTokens, count }) {
    const first = messages.findIndex(({ role }) => role === 'user') + 1;
    const stepStarts = [...messages.keys()].filter((at) => at >= first && messages[at].role === 'assistant');
    const cut = stepStarts.find((at) => count(messages.slice(at)) <= keepTokens) ?? stepStarts.at(-1) ?? first;
    const lines = messages.slice(first, cut).filter(({ name }) => name !== SUMMARY_NAME).flatMap(truncated);
    if (lines.length === 0) return messages;
    return [...messages.slice(0, first), { role: 'user', name: SUMMARY_NAME, content: lines.join('\n') }, ...messages.slice(cut)];
  },
};
