import type { LanguageModelMiddleware } from 'ai';
import { CompactorError, isContextOverflow, type Report } from 'context-compactor';
import type { Conversations } from './conversations.js';

type WrapStream = NonNullable<LanguageModelMiddleware['wrapStream']>;
type Params = Parameters<WrapStream>[0]['params'];
type StreamPart = Awaited<ReturnType<WrapStream>>['stream'] extends ReadableStream<infer Part> ? Part : never;

const PREAMBLE = new Set<string>(['stream-start', 'response-metadata', 'raw', 'ping']);

/** Takes the name of the conversation out of a call's options, which some providers forward whole. */
function withoutName(params: Params): { params: Params; name?: string } {
  const { contextCompactor, ...providerOptions } = params.providerOptions ?? {};
  if (contextCompactor === undefined) return { params };
  const { conversation: name, ...others } = contextCompactor ?? {};
  if (typeof name !== 'string' || name === '' || Object.keys(others).length > 0) {
    throw new CompactorError('invalid_options', '`providerOptions.contextCompactor` must be `{ conversation }`, with a string that is not empty.');
  }
  return { params: { ...params, providerOptions }, name };
}

export function compactionMiddleware(conversations: Conversations, onReport?: (report: Report) => void): LanguageModelMiddleware {
  /** Compacts and sends, and does both once more if the provider says that the prompt is too long. */
  async function send<Result>(given: Params, call: (params: Params, isRetry: boolean) => PromiseLike<Result>) {
    const { params, name } = withoutName(given);
    const visit = await conversations.open(params.prompt, name);
    async function attempt(overflow?: unknown): Promise<Result> {
      const { messages, report } = await visit.compact({ tools: params.tools, signal: params.abortSignal, overflow });
      onReport?.(report);
      return call({ ...params, prompt: messages }, overflow !== undefined);
    }
    return { visit, result: await attempt().catch((error: unknown) => (isContextOverflow(error) ? attempt(error) : Promise.reject(error))) };
  }

  return {
    specificationVersion: 'v4',

    async wrapGenerate({ model, params }) {
      const { visit, result } = await send(params, (compacted) => model.doGenerate(compacted));
      const said = result.content.flatMap((part) => (part.type === 'text' ? part.text : part.type === 'tool-call' ? part.toolCallId : []));
      await visit.finish(result.usage, said);
      return result;
    },

    async wrapStream({ model, params }) {
      const { visit, result } = await send(params, async (compacted, isRetry) => {
        const started = await model.doStream(compacted);
        return isRetry ? started : { ...started, stream: await throwingOverflow(started.stream) };
      });
      const said: string[] = [];
      const watch = new TransformStream<StreamPart, StreamPart>({
        async transform(part, output) {
          if (part.type === 'text-start') said.push('');
          if (part.type === 'text-delta') said.push((said.pop() ?? '') + part.delta);
          if (part.type === 'tool-call') said.unshift(part.toolCallId);
          if (part.type === 'finish') await visit.finish(part.usage, said);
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
