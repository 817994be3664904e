import { createAnthropic } from '@ai-sdk/anthropic';
import { AIChatAgent, type OnChatMessageOptions } from '@cloudflare/ai-chat';
import { routeAgentRequest } from 'agents';
import { convertToModelMessages, createUIMessageStreamResponse, isStepCount, streamText, toUIMessageStream, tool } from 'ai';
import { createCompactor, type CompactorState } from 'context-compactor';
import { modelCallbacks, withCompaction } from 'context-compactor/ai-sdk';
import { description, input, instructions, readLog } from '../log.ts';
import { isSecret } from '../secret.ts';

interface Env {
  ChatAgent: DurableObjectNamespace<ChatAgent>;
  MAX_TOKENS: string;
  API_SECRET?: string;
  ANTHROPIC_API_KEY: string;
  ANTHROPIC_BASE_URL?: string;
}

const read_log = tool({ description, inputSchema: input, execute: readLog });

export class ChatAgent extends AIChatAgent<Env> {
  override async onChatMessage(_onFinish: unknown, options?: OnChatMessageOptions) {
    const anthropic = createAnthropic({ apiKey: this.env.ANTHROPIC_API_KEY, baseURL: this.env.ANTHROPIC_BASE_URL });

    // Not in `this.state`, which clients can read and write.
    const { kv } = this.ctx.storage;
    const compactor = createCompactor({
      format: 'ai-sdk',
      model: 'claude-sonnet-4-6',
      maxTokens: Number(this.env.MAX_TOKENS),
      ...modelCallbacks(anthropic('claude-haiku-5-5')),
      state: kv.get<CompactorState>('compactor'),
    });
    const save = () => kv.put('compactor', compactor.state);
    const { model, tools } = withCompaction(anthropic('claude-sonnet-4-6'), { compactor, onReport: save });

    const { stream } = streamText({
      model,
      instructions,
      messages: await convertToModelMessages(this.messages),
      tools: { read_log, ...tools },
      stopWhen: isStepCount(50),
      abortSignal: options?.abortSignal,
      onStepEnd: save,
    });
    return createUIMessageStreamResponse({ stream: toUIMessageStream({ stream }) });
  }
}

export default {
  async fetch(request, env) {
    // A browser's WebSocket cannot set headers, so the secret comes in the query.
    if (!(await isSecret(new URL(request.url).searchParams.get('token'), env.API_SECRET))) return new Response('Unauthorized', { status: 401 });
    return (await routeAgentRequest(request, env)) ?? new Response('Not found', { status: 404 });
  },
} satisfies ExportedHandler<Env>;
