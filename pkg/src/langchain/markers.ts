// The engine's cache markers, put where `ChatAnthropic` passes them on.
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

/** A copy of `message` with the marker that `source` has, or `message` itself if that has none. */
export function withAnthropicMarker(message: BaseMessage, source: unknown): BaseMessage {
  const cache_control = markerIn(source);
  if (!cache_control) return message;
  if (ToolMessage.isInstance(message)) {
    // A ToolMessage has no place for a marker on the result itself. The blocks in a result need
    // the converter that this would bypass, so a result that has more than text goes unmarked.
    const { content, tool_call_id } = message;
    if (typeof content !== 'string' && content.some(({ type }) => type !== 'text')) return message;
    return new HumanMessage({ content: [{ type: 'tool_result', content, tool_use_id: tool_call_id, cache_control }] });
  }
  const blocks: ContentBlock[] = typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : message.content;
  const last = blocks.findLastIndex(({ type, text }) => (type === 'text' ? text : !/thinking|reasoning|delta/.test(type)));
  if (last < 0) return message;
  const fields = { ...message, content: blocks.with(last, { ...blocks[last]!, cache_control }) };
  if (AIMessage.isInstance(message)) return new AIMessage(fields);
  return SystemMessage.isInstance(message) ? new SystemMessage(fields) : new HumanMessage(fields);
}
