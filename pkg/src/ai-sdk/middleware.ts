import type { LanguageModelMiddleware } from 'ai';
import { isContextOverflow, type Report } from 'context-compactor';
import type { Conversation, Conversations } from './conversations.js';

type WrapStream = NonNullable<LanguageModelMiddleware['wrapStream']>;
type Params = Parameters<WrapStream>[0]['params'];
type StreamPart = Awaited<ReturnType<WrapStream>>['stream'] extends ReadableStream<infer Part> ? Part : never;

const PREAMBLE = new Set<string>(['stream-start', 'response-metadata', 'raw', 'ping']);

export function compactionMiddleware(conversations: Conversations, onReport?: (report: Report) => void): LanguageModelMiddleware {
  /** Compacts and sends, and does both once more if the provider says that the prompt is too long. */
  async function send<Result>(conversation: Conversation, params: Params, call: (params: Params, isRetry: boolean) => PromiseLike<Result>): Promise<Result> {
    async function attempt(overflow?: unknown): Promise<Result> {
      const { messages, report } = await conversation.compactor.compact(params.prompt, { tools: params.tools, signal: params.abortSignal, overflow });
      onReport?.(report);
      return call({ ...params, prompt: messages }, overflow !== undefined);
    }
    conversation.busy = true;
    try {
      return await attempt().catch((error: unknown) => (isContextOverflow(error) ? attempt(error) : Promise.reject(error)));
    } catch (error) {
      conversation.busy = false;
      throw error;
    }
  }

  function finish(conversation: Conversation, usage: unknown): void {
    conversation.busy = false;
    conversation.compactor.observe(usage);
  }

  return {
    specificationVersion: 'v4',

    async wrapGenerate({ model, params }) {
      const conversation = conversations.open(params.prompt);
      const result = await send(conversation, params, (compacted) => model.doGenerate(compacted));
      for (const part of result.content) if (part.type === 'tool-call') conversation.calls.push(part.toolCallId);
      finish(conversation, result.usage);
      return result;
    },

    async wrapStream({ model, params }) {
      const conversation = conversations.open(params.prompt);
      const result = await send(conversation, params, async (compacted, isRetry) => {
        const started = await model.doStream(compacted);
        return isRetry ? started : { ...started, stream: await throwingOverflow(started.stream) };
      });
      const watch = new TransformStream<StreamPart, StreamPart>({
        transform(part, output) {
          if (part.type === 'tool-call') conversation.calls.push(part.toolCallId);
          if (part.type === 'finish') finish(conversation, part.usage);
          output.enqueue(part);
        },
      });
      return { ...result, stream: result.stream.pipeThrough(watch) };
    },
  };
}

/** Some providers answer 200 and report an overflow in the stream, so this reads up to the first content. */
async function throwingOverflow(stream: ReadableStream<StreamPart>): Promise<ReadableStream<StreamPart>> {
  const reader = stream.getReader();
  const read: StreamPart[] = [];
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const part = next.value;
    if (part.type === 'error' && isContextOverflow(part.error)) {
      await reader.cancel();
      throw part.error;
    }
    read.push(part);
    if (!PREAMBLE.has(part.type)) break;
  }
  reader.releaseLock();
  return stream.pipeThrough(new TransformStream({ start: (output) => read.forEach((part) => output.enqueue(part)) }));
}
