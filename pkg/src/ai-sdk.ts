import { gateway, generateText, jsonSchema, tool, wrapLanguageModel } from 'ai';
import type { LanguageModel, Tool } from 'ai';
import { CompactorError, isContextOverflow } from 'context-compactor';
import type { ClassifyRequest, Compactor, CompactorOptions, Report, SummarizeRequest } from 'context-compactor';
import { manyConversations, oneConversation, type Conversations } from './ai-sdk/conversations.js';
import { compactionMiddleware } from './ai-sdk/middleware.js';

/** A model's thinking counts against the limit on its reply, and not every model lets it be turned off. */
const THINKING_TOKENS = 2048;

/** The options of `createCompactor`. `model` defaults to the wrapped model's id. */
export interface SharedOptions extends Omit<CompactorOptions<'ai-sdk'>, 'format' | 'state' | 'prepared'> {
  /** How many conversations to keep in memory. One that was forgotten is compacted afresh. Default 200. */
  maxConversations?: number;
}

/** For one conversation, whose state you store. */
export interface OwnCompactor {
  compactor: Compactor<'ai-sdk'>;
}

export type CompactionOptions = (SharedOptions | OwnCompactor) & {
  /** Called before each request to the model. */
  onReport?: (report: Report) => void;
};

export interface Compaction {
  model: ReturnType<typeof wrapLanguageModel>;
  /** `compact_context`, `recall_context` and `remember_fact`, to spread into your own tools. */
  tools: Record<string, Tool<Record<string, string>, string>>;
}

/** Wraps a model so that every request to it is compacted. Your messages stay as they are. */
export function withCompaction(model: LanguageModel, { onReport, ...options }: CompactionOptions = {}): Compaction {
  const modelId = nameOf(model);
  const inner = typeof model === 'string' ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(model) : model;
  const conversations = 'compactor' in options ? single(options) : shared(options, modelId);
  const tools: Compaction['tools'] = {};
  for (const { name, description, inputSchema } of conversations.tools) {
    tools[name] = tool({
      description,
      inputSchema: jsonSchema<Record<string, string>>(inputSchema),
      execute: (input, { messages }) => conversations.runTool(name, input, messages) ?? '',
    });
  }
  return { model: wrapLanguageModel({ model: inner, middleware: compactionMiddleware(conversations, onReport) }), tools };
}

function single({ compactor, ...others }: OwnCompactor): Conversations {
  const [stray] = Object.keys(others);
  if (stray) throw new CompactorError('invalid_options', `\`${stray}\` has no effect beside \`compactor\`: give it to createCompactor`);
  if (typeof compactor?.compact !== 'function') throw new CompactorError('invalid_options', '`compactor` must be what createCompactor gave');
  return oneConversation(compactor);
}

function shared({ maxConversations, ...options }: SharedOptions, modelId: string): Conversations {
  for (const name of ['state', 'prepared']) {
    if (name in options) throw new CompactorError('invalid_options', `\`${name}\` belongs to one conversation: give it to createCompactor, and pass that as \`compactor\``);
  }
  return manyConversations({ ...options, format: 'ai-sdk', model: options.model ?? modelId }, maxConversations);
}

/** Turns a model, usually a cheap one, into the `summarize`, `classify` and `summaryModel` options. */
export function modelCallbacks(model: LanguageModel): Required<Pick<CompactorOptions, 'summarize' | 'classify' | 'summaryModel'>> {
  async function ask({ prompt, signal }: ClassifyRequest, maxOutputTokens?: number) {
    const { text, finishReason, usage } = await generateText({ model, prompt, maxOutputTokens, abortSignal: signal });
    return { text, finishReason, usage };
  }
  // A small window may have no room for thinking.
  const summarize = (request: SummarizeRequest) =>
    ask(request, request.maxTokens + THINKING_TOKENS).catch((error: unknown) => (isContextOverflow(error) ? ask(request, request.maxTokens) : Promise.reject(error)));
  return { summarize, classify: (request) => ask(request), summaryModel: nameOf(model) };
}

function nameOf(model: LanguageModel): string {
  if (typeof model === 'string') return model;
  if (typeof model?.doGenerate === 'function') return model.modelId;
  throw new CompactorError('invalid_options', "The model must be an AI SDK language model, such as `anthropic('claude-sonnet-4-6')`, or its name");
}
