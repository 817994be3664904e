import { gateway, generateText, jsonSchema, tool, wrapLanguageModel } from 'ai';
import type { LanguageModel, Tool } from 'ai';
import { CompactorError, createCompactor } from 'context-compactor';
import type { ClassifyRequest, Compactor, CompactorOptions, Report } from 'context-compactor';
import { ManyConversations, oneConversation, type Conversations } from './ai-sdk/conversations.js';
import { compactionMiddleware } from './ai-sdk/middleware.js';

/** The options of `createCompactor`. `model` defaults to the wrapped model's id. */
export interface SharedOptions extends Omit<CompactorOptions<'ai-sdk'>, 'format' | 'state'> {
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
      execute: (input, { toolCallId, messages }) => conversations.runTool(name, input, toolCallId, messages) ?? '',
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

function shared({ maxConversations = 200, ...options }: SharedOptions, modelId: string): Conversations {
  if ('state' in options) throw new CompactorError('invalid_options', '`state` belongs to one conversation: give it to createCompactor, and pass that as `compactor`');
  if (!(maxConversations >= 1)) throw new CompactorError('invalid_options', '`maxConversations` must be at least 1');
  return new ManyConversations((state) => createCompactor({ ...options, format: 'ai-sdk', model: options.model ?? modelId, state }), maxConversations);
}

/** Turns a model, usually a cheap one, into the `summarize`, `classify` and `summaryModel` options. */
export function modelCallbacks(model: LanguageModel): Required<Pick<CompactorOptions, 'summarize' | 'classify' | 'summaryModel'>> {
  async function ask({ prompt, signal, maxTokens }: ClassifyRequest & { maxTokens?: number }) {
    const { text, finishReason, usage } = await generateText({ model, prompt, maxOutputTokens: maxTokens, abortSignal: signal });
    return { text, finishReason, usage };
  }
  return { summarize: ask, classify: ask, summaryModel: nameOf(model) };
}

function nameOf(model: LanguageModel): string {
  if (typeof model === 'string') return model;
  if (typeof model?.doGenerate === 'function') return model.modelId;
  throw new CompactorError('invalid_options', "The model must be an AI SDK language model, such as `anthropic('claude-sonnet-4-6')`, or its name");
}
