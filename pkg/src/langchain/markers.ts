// The engine's cache markers, put where `ChatAnthropic` and `ChatBedrockConverse` pass them on.
import { AIMessage, HumanMessage, SystemMessage, ToolMessage, type BaseMessage, type ContentBlock } from '@langchain/core/messages';

interface Markable {
  providerOptions?: { anthropic?: { cacheControl?: unknown } };
  content?: unknown;
}

function markerIn(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(markerIn).findLast(Boolean);
  if (typeof value !== 'object' || value === null) return undefined;
  const { providerOptions, content } = value as Markable;
  return providerOptions?.anthropic?.cacheControl ?? markerIn(content);
}

/** A copy of `message` with the marker, or `undefined` if it has no place for one. */
function marked(message: BaseMessage, cache_control: unknown): BaseMessage | undefined {
  if (ToolMessage.isInstance(message)) {
    // A ToolMessage has no place for a marker on the result itself. The blocks in a result need
    // the converter that this would bypass, so only a result of text is marked.
    const { content, tool_call_id } = message;
    if (typeof content !== 'string' && content.some(({ type }) => type !== 'text')) return undefined;
    return new HumanMessage({ content: [{ type: 'tool_result', content, tool_use_id: tool_call_id, cache_control }] });
  }
  const blocks = blocksOf(message);
  const last = blocks.findLastIndex(({ type, text }) => (type === 'text' ? text : !/thinking|reasoning|delta/.test(type)));
  if (last < 0) return undefined;
  const fields = { ...message, content: blocks.with(last, { ...blocks[last]!, cache_control }) };
  if (AIMessage.isInstance(message)) return new AIMessage(fields);
  return SystemMessage.isInstance(message) ? new SystemMessage(fields) : new HumanMessage(fields);
}

/** Takes each message with the engine's result that it came from, and the results that the engine marked. */
export function withAnthropicMarkers(pairs: [BaseMessage, unknown][], markedResults: unknown[]): { messages: BaseMessage[]; settings: { cache_control?: unknown } } {
  const settings: { cache_control?: unknown } = {};
  const messages = pairs.map(([message, result], index) => {
    if (!markedResults.includes(result)) return message;
    const copy = marked(message, markerIn(result));
    // A marker on the request stands for one on its last block.
    if (!copy && index === pairs.length - 1) settings.cache_control = markerIn(result);
    return copy ?? message;
  });
  return { messages, settings };
}

const blocksOf = ({ content }: BaseMessage): ContentBlock[] => (typeof content !== 'string' ? content : content ? [{ type: 'text', text: content }] : []);
export const hasCachePoint = (message: BaseMessage): boolean => blocksOf(message).some((block) => 'cachePoint' in block);

/** The same for Bedrock, where a marker is a block of its own. */
export function withCachePoints(pairs: [BaseMessage, unknown][], markedResults: unknown[]): { messages: BaseMessage[]; settings: object } {
  const messages = pairs.map(([message, result]) => {
    if (!markedResults.includes(result)) return message;
    const { ttl } = (markerIn(result) ?? {}) as { ttl?: string };
    const fields = { ...message, content: [...blocksOf(message), { cachePoint: { type: 'default', ...(ttl && { ttl }) } } as unknown as ContentBlock] };
    if (ToolMessage.isInstance(message)) return new ToolMessage({ ...fields, tool_call_id: message.tool_call_id });
    if (AIMessage.isInstance(message)) return new AIMessage(fields);
    return SystemMessage.isInstance(message) ? new SystemMessage(fields) : new HumanMessage(fields);
  });
  return { messages, settings: {} };
}
