import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, type BaseMessage } from '@langchain/core/messages';
import { Command, ReducedValue, StateSchema } from '@langchain/langgraph';
import { CompactorError, createCompactor, isContextOverflow } from 'context-compactor';
import type { ClassifyRequest, CompactorOptions, CompactorState, Report } from 'context-compactor';
import { createMiddleware, initChatModel, tool, type AgentMiddleware, type ToolRuntime } from 'langchain';
import { z } from 'zod/v4';
import { hasCachePoint, withAnthropicMarkers, withCachePoints } from './langchain/markers.js';
import { fromEngine, toEngine } from './langchain/messages.js';
import { isAnthropic, isBedrock, nameOf, toolDefinition } from './langchain/model.js';

/** The options of `createCompactor`. `model` defaults to the name of the agent's model. */
export interface CompactionOptions extends Omit<CompactorOptions<'ai-sdk'>, 'format' | 'state' | 'prepared' | 'background' | 'pin'> {
  pin?: (message: BaseMessage, index: number) => boolean;
  /** Offer the agent `compact_context`, `recall_context` and `remember_fact`. */
  tools?: boolean;
  /** Called before each request to the model. */
  onReport?: (report: Report) => void;
}

// The underscore keeps the state out of the agent's input and output, and the reducer
// lets an outer middleware call the model twice in one step.
const stateSchema = new StateSchema({
  _compactor: new ReducedValue(z.any().optional(), { reducer: (_earlier: unknown, latest: unknown) => latest }),
});

type AgentState = { messages: BaseMessage[]; _compactor?: CompactorState };

/** The provider's own figures tell whether the totals add up several passes. */
const usageOf = ({ usage_metadata, response_metadata }: AIMessage): unknown => usage_metadata && { ...usage_metadata, raw: response_metadata.usage };

/** Compacts every request of a `createAgent` agent. The state lives in each thread's checkpoint, beside the whole history. */
export function compactionMiddleware({ tools = false, onReport, pin, ...options }: CompactionOptions = {}): AgentMiddleware {
  for (const name of ['state', 'prepared', 'background']) {
    if (name in options) throw new CompactorError('invalid_options', `\`${name}\` cannot be used here, as the state is kept in each thread's checkpoint`);
  }
  // Outside a model call the model is unknown, and no ceiling is needed.
  const forTools = (state?: CompactorState) => createCompactor({ ...options, format: 'ai-sdk', maxTokens: options.maxTokens ?? (options.model ? undefined : 1_000_000), state });

  const agentTools = forTools().tools.map(({ name, description, inputSchema }) =>
    tool((input, { state }: ToolRuntime<AgentState>) => forTools(state._compactor).runTool(name, input, state.messages.map(toEngine)), { name, description, schema: inputSchema }),
  );

  return createMiddleware({
    name: 'ContextCompactor',
    stateSchema,
    tools: tools ? agentTools : [],
    async wrapModelCall(request, handler) {
      const history = request.messages.map(toEngine);
      const state = request.state._compactor as CompactorState | undefined;
      const compactor = createCompactor({
        ...options,
        format: 'ai-sdk',
        model: options.model ?? nameOf(request.model),
        pin: pin && ((_converted, index) => pin(request.messages[index]!, index)),
        state,
      });

      // Bedrock allows four cache points, and a caller who places any decides on them all.
      const takesCachePoints = isBedrock(request.model) && !request.modelSettings?.cache_control && ![request.systemMessage, ...request.messages].some(hasCachePoint);

      async function attempt(overflow?: unknown): Promise<AIMessage | { messages: BaseMessage[] }> {
        const compacted = await compactor.compact(history, {
          // As blocks, so that the caller's own cache markers count against the provider's allowance.
          system: [request.systemMessage.content, { cache_control: request.modelSettings?.cache_control }].flat().filter(Boolean),
          tools: request.tools.map(toolDefinition),
          signal: request.runtime.signal,
          overflow,
        });
        onReport?.(compacted.report);
        const pairs = fromEngine(compacted.messages, history, request.messages);
        const marked = compacted.report.markers.map((index) => compacted.messages[index]);
        const place = isAnthropic(request.model) ? withAnthropicMarkers : takesCachePoints ? withCachePoints : undefined;
        if (!place) return handler({ ...request, messages: pairs.map(([message]) => message) });
        const { messages, settings } = place(pairs, marked);
        return handler({ ...request, messages, modelSettings: { ...settings, ...request.modelSettings } });
      }

      const reply = await attempt().catch((error: unknown) => (isContextOverflow(error) ? attempt(error) : Promise.reject(error)));
      // With `responseFormat`, the handler gives an update that holds the reply, and only ours is applied.
      const [message, update] = AIMessage.isInstance(reply) ? [reply, {}] : [reply.messages[0], reply];
      if (AIMessage.isInstance(message) && message.usage_metadata) compactor.observe(usageOf(message));
      return new Command({ update: { ...update, _compactor: compactor.state } });
    },
  });
}

/** Turns a chat model, usually a cheap one, into the `summarize`, `classify` and `summaryModel` options. */
export function modelCallbacks(model: BaseChatModel | string): Pick<CompactorOptions, 'summarize' | 'classify' | 'summaryModel'> {
  if (typeof model !== 'string' && typeof model?.invoke !== 'function') {
    throw new CompactorError('invalid_options', "The model must be a LangChain chat model, or a name such as 'anthropic:claude-haiku-5-5'");
  }
  async function ask({ prompt, signal }: ClassifyRequest) {
    const chatModel = typeof model === 'string' ? await initChatModel(model) : model;
    // Without the tag, a summary would be streamed to the user as if the agent had said it.
    const reply = await chatModel.invoke(prompt, { signal, tags: ['nostream'] });
    const { finish_reason, stop_reason, stopReason, finishReason, done_reason, messageStop, status } = { ...reply.additional_kwargs, ...reply.response_metadata };
    // Each provider's package has its own word for why a reply ended.
    const streamed = (messageStop as { stopReason?: string } | undefined)?.stopReason;
    return { text: reply.text, finishReason: finish_reason ?? stop_reason ?? stopReason ?? streamed ?? finishReason ?? done_reason ?? status, usage: usageOf(reply) };
  }
  return { summarize: ask, classify: ask, summaryModel: typeof model === 'string' ? model : nameOf(model) };
}
