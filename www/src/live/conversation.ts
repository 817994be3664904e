// A chat that uses the package as an application would: keep the history, derive each request from it.
import { createCompactor, isContextOverflow, type Compacted, type CompactorState, type Metrics, type Policy } from 'context-compactor';
import { complete, type ChatMessage, type Completion, type Endpoint } from './endpoint.ts';

export type CallbackName = 'summarize' | 'classify';

export interface ChatSettings {
  endpoint: Endpoint;
  model: string;
  callbackModel: string;
  system: string;
  policy: Policy;
  maxTokens: number;
  threshold: number | undefined;
  force: boolean;
}

export interface ChatObserver {
  onCallback(name: CallbackName, reply: Promise<Completion>): void;
  onRequest(request: Compacted<ChatMessage>): void;
  onText(text: string): void;
}

export class Conversation {
  #turns: ChatMessage[] = [];
  #state: CompactorState | undefined;

  /** Sends one message. If that fails, the history stays as it was. */
  async send(text: string, settings: ChatSettings, observer: ChatObserver, signal: AbortSignal): Promise<Metrics> {
    const { endpoint, model, callbackModel, system, policy, maxTokens, threshold, force } = settings;
    const callback = (name: CallbackName) => (request: { prompt: string; signal: AbortSignal }) => {
      const reply = complete(endpoint, callbackModel, [{ role: 'user', content: request.prompt }], request.signal);
      observer.onCallback(name, reply);
      return reply;
    };
    // Rebuilt from its state for each message, so that the settings can change in mid-chat.
    const compactor = createCompactor({
      format: 'openai-chat', model, summaryModel: callbackModel, policy, maxTokens, threshold, state: this.#state,
      summarize: callback('summarize'), classify: callback('classify'),
    });
    const turns: ChatMessage[] = [...this.#turns, { role: 'user', content: text }];
    const history: ChatMessage[] = system ? [{ role: 'system', content: system }, ...turns] : turns;
    const attempt = async (overflow?: unknown): Promise<Completion> => {
      const request = await compactor.compact(history, { force, overflow, signal });
      observer.onRequest(request);
      return complete(endpoint, model, request.messages, signal, observer.onText);
    };

    const reply = await attempt().catch((error) => (isContextOverflow(error) ? attempt(error) : Promise.reject(error)));
    if (reply.usage) compactor.observe(reply.usage);
    this.#turns = [...turns, { role: 'assistant', content: reply.text }];
    this.#state = compactor.state;
    return compactor.metrics();
  }
}
