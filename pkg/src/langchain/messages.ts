// LangChain's messages as the engine's `ai-sdk` format, which has the same four roles, and back again.
import { AIMessage, HumanMessage, SystemMessage, ToolMessage, type BaseMessage, type ContentBlock } from '@langchain/core/messages';
import type { Part as PromptPart } from '../ai-sdk/prompt.js';

interface Part extends PromptPart {
  output?: { type: string; value?: string | Part[] };
  /** Where in the original message's content this part came from. */
  block?: number;
  [field: string]: unknown;
}

export interface EngineMessage {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string | Part[];
  /** The original's, which an edited copy keeps. */
  id?: string;
}

const REASONING = new Set(['thinking', 'redacted_thinking', 'reasoning']);
const MEDIA = new Set(['image', 'image_url', 'file', 'document', 'audio', 'input_audio', 'video', 'media']);
/** Blocks that repeat what `tool_calls` holds. */
const CALLS = new Set(['tool_use', 'tool_call', 'tool_call_chunk', 'input_json_delta', 'functionCall']);

type Fields = Record<string, string | undefined>;

function mediaPart(block: ContentBlock): Part {
  const holder = block.image_url ?? block.source ?? block.file ?? block.input_audio ?? block;
  const fields = (typeof holder === 'string' ? { url: holder } : holder) as Fields;
  const mediaType = fields.mimeType ?? fields.mime_type ?? fields.media_type ?? (block.type.startsWith('image') ? 'image/*' : 'application/octet-stream');
  return { type: 'file', mediaType, data: fields.data ?? fields.file_data ?? fields.url ?? '' };
}

function toPart(block: ContentBlock): Part {
  if (block.type === 'text') return { type: 'text', text: block.text as string };
  if (MEDIA.has(block.type)) return mediaPart(block);
  if (!REASONING.has(block.type)) return { type: 'custom', kind: `langchain.${block.type}`, providerOptions: { langchain: block } };
  const { thinking, reasoning, signature, data: redactedData } = block as Fields;
  return { type: 'reasoning', text: thinking ?? reasoning ?? '', ...((signature ?? redactedData) && { providerOptions: { anthropic: { signature, redactedData } } }) };
}

function partsOf({ content }: BaseMessage): Part[] {
  if (typeof content === 'string') return content ? [{ type: 'text', text: content }] : [];
  return content.flatMap((block, index) => {
    const marker = block.cache_control ? { providerOptions: { anthropic: { cacheControl: block.cache_control } } } : {};
    return CALLS.has(block.type) ? [] : { ...marker, ...toPart(block), block: index };
  });
}

export function toEngine(message: BaseMessage): EngineMessage {
  const { id, content } = message;
  if (SystemMessage.isInstance(message)) return { id, role: 'system', content: message.text };
  if (AIMessage.isInstance(message)) {
    const calls = (message.tool_calls ?? []).map((call) => ({ type: 'tool-call', toolCallId: call.id, toolName: call.name, input: call.args }));
    return { id, role: 'assistant', content: [...partsOf(message), ...calls] };
  }
  if (!ToolMessage.isInstance(message)) return { id, role: 'user', content: partsOf(message) };
  const output = typeof content === 'string' ? { type: message.status === 'error' ? 'error-text' : 'text', value: content } : { type: 'content', value: partsOf(message) };
  return { id, role: 'tool', content: [{ type: 'tool-result', toolCallId: message.tool_call_id, toolName: message.name ?? '', output }] };
}

function contentOf(content: string | Part[], original?: BaseMessage): string | ContentBlock[] {
  if (typeof content === 'string') return content;
  return content.flatMap((part) => {
    const block = part.block === undefined ? undefined : (original?.content[part.block] as ContentBlock | undefined);
    if (part.type !== 'text') return block ?? [];
    return block?.text === part.text ? block! : { type: 'text', text: part.text };
  });
}

function rebuiltReply(parts: Part[], original?: AIMessage): AIMessage {
  const tool_calls = parts
    .filter(({ type }) => type === 'tool-call')
    .map(({ toolCallId, toolName = '', input }) => ({ type: 'tool_call' as const, id: toolCallId, name: toolName, args: input as Record<string, unknown> }));
  // Providers' converters send these raw copies in place of the fields that were edited.
  const { output: _output, ...response_metadata } = original?.response_metadata ?? {};
  const { tool_calls: _calls, ...additional_kwargs } = original?.additional_kwargs ?? {};
  return new AIMessage({ id: original?.id, name: original?.name, content: contentOf(parts, original), tool_calls, additional_kwargs, response_metadata });
}

function rebuilt({ role, content }: EngineMessage, original?: BaseMessage): BaseMessage {
  const { id, name, additional_kwargs } = original ?? {};
  if (role === 'system') return new SystemMessage({ id, content: contentOf(content) });
  if (role === 'user') return new HumanMessage({ id, name, additional_kwargs, content: contentOf(content, original) });
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  if (role === 'assistant') return rebuiltReply(parts, original as AIMessage | undefined);
  const { toolCallId = '', toolName, output } = parts[0]!;
  const status = output?.type.startsWith('error') ? 'error' : (original as ToolMessage | undefined)?.status;
  return new ToolMessage({ id, name: toolName, additional_kwargs, status, tool_call_id: toolCallId, content: contentOf(output?.value ?? '', original) });
}

/** Whether two contents differ in nothing but cache markers. */
function isSame(a: EngineMessage['content'], b: EngineMessage['content']): boolean {
  if (typeof a === 'string' || typeof b === 'string') return a === b;
  const unmarked = (part: Part) => JSON.stringify({ ...part, providerOptions: undefined });
  return a.length === b.length && a.every((part, index) => part === b[index] || unmarked(part) === unmarked(b[index]!));
}

/** The engine's result as LangChain messages, each with the result it came from. What was not edited is the caller's own object. */
export function fromEngine(results: EngineMessage[], history: EngineMessage[], originals: BaseMessage[]): [BaseMessage, EngineMessage][] {
  const places = new Map<unknown, number>();
  for (const [index, message] of history.entries()) places.set(message, index).set(message.id ?? message, index);
  return results.flatMap((result): [BaseMessage, EngineMessage][] => {
    const index = places.get(result) ?? places.get(result.id) ?? -1;
    const original = originals[index];
    if (original && isSame(result.content, history[index]!.content)) return [[original, result]];
    if (result.role !== 'tool' || typeof result.content === 'string') return [[rebuilt(result, original), result]];
    // LangChain has a message for each result, where the engine may supply several missing ones in one.
    return result.content.map((part, at, { length }) => {
      const own = ToolMessage.isInstance(original) && original.tool_call_id === part.toolCallId ? original : undefined;
      const one = { role: result.role, content: [part] };
      return [rebuilt(one, own), at === length - 1 ? result : one];
    });
  });
}
