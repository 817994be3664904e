import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, ToolMessage, type BaseMessage } from '@langchain/core/messages';
import { Command, ReducedValue, StateSchema } from '@langchain/langgraph';
import { CompactorError, createCompactor, isContextOverflow } from 'context-compactor';
import type { ClassifyRequest, Compactor, CompactorOptions, CompactorState, Report } from 'context-compactor';
import { createMiddleware, tool, type AgentMiddleware, type ToolRuntime } from 'langchain';
import { z } from 'zod';
import { withAnthropicMarker } from './langchain/markers.js';
import { fromEngine, toEngine } from './langchain/messages.js';
import { isAnthropic, nameOf, toolDefinition } from './langchain/model.js';

/** The options of `createCompactor`. `model` defaults to the name of the agent's model. */
export interface CompactionOptions extends Omit<CompactorOptions<'ai-sdk'>, 'format' | 'state' | 'background' | 'pin'> {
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

/** Compacts every request of a `createAgent` agent. The state lives in each thread's checkpoint, beside the whole history. */
export function compactionMiddleware({ tools = false, onReport, pin, ...options }: CompactionOptions = {}): AgentMiddleware {
  for (const name of ['state', 'background']) {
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
      const compactor = createCompactor({
        ...options,
        format: 'ai-sdk',
        model: options.model ?? nameOf(request.model),
        pin: pin && ((_converted, index) => pin(request.messages[index]!, index)),
        state: request.state._compactor as CompactorState | undefined,
      });
      if (tools) applyLatestCalls(compactor, request.messages, history);

      async function attempt(overflow?: unknown): Promise<AIMessage | { messages: BaseMessage[] }> {
        const compacted = await compactor.compact(history, {
          system: request.systemMessage.text || undefined,
          tools: request.tools.map(toolDefinition),
          signal: request.runtime.signal,
          overflow,
        });
        onReport?.(compacted.report);
        const mark = isAnthropic(request.model) ? withAnthropicMarker : (message: BaseMessage) => message;
        const messages = fromEngine(compacted.messages, history, request.messages).map(([message, source]) => mark(message, source));
        return handler({ ...request, messages });
      }

      const reply = await attempt().catch((error: unknown) => (isContextOverflow(error) ? attempt(error) : Promise.reject(error)));
      // With `responseFormat`, the handler gives an update that holds the reply, and only ours is applied.
      const [message, update] = AIMessage.isInstance(reply) ? [reply, {}] : [reply.messages[0], reply];
      if (AIMessage.isInstance(message) && message.usage_metadata) compactor.observe(message.usage_metadata);
      return new Command({ update: { ...update, _compactor: compactor.state } });
    },
  });
}

/**
 * Tools run in parallel on copies of the state, so what they did to it is done again here, in order.
 * A call that failed, or that a person rejected, has no effect.
 */
function applyLatestCalls(compactor: Compactor<'ai-sdk'>, messages: BaseMessage[], history: readonly unknown[]): void {
  const at = messages.findLastIndex((message) => AIMessage.isInstance(message));
  const done = messages.slice(at + 1).flatMap((message) => (ToolMessage.isInstance(message) && message.status !== 'error' ? message.tool_call_id : []));
  for (const { id = '', name, args } of (messages[at] as AIMessage | undefined)?.tool_calls ?? []) {
    if (done.includes(id)) compactor.runTool(name, args, history);
  }
}

/** Turns a chat model, usually a cheap one, into the `summarize`, `classify` and `summaryModel` options. */
export function modelCallbacks(model: BaseChatModel): Pick<CompactorOptions, 'summarize' | 'classify' | 'summaryModel'> {
  async function ask({ prompt, signal }: ClassifyRequest) {
    // Without the tag, a summary would be streamed to the user as if the agent had said it.
    const reply = await model.invoke(prompt, { signal, tags: ['nostream'] });
    const { finish_reason, stop_reason } = { ...reply.additional_kwargs, ...reply.response_metadata };
    return { text: reply.text, finishReason: finish_reason ?? stop_reason, usage: reply.usage_metadata };
  }
  return { summarize: ask, classify: ask, summaryModel: nameOf(model) };
}
