// A chat that uses the package as an application would: keep the history, derive each request from it.
import { CompactorError, createCompactor, isContextOverflow, type Compacted, type Compactor, type Metrics, type Policy } from 'context-compactor';
import { messageOf } from '../wording.ts';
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
  onRequest(request: Compacted<ChatMessage>, history: ChatMessage[]): void;
  onText(text: string): void;
  onNotice(text: string): void;
}

/** Follows an unfinished reply in the history, so that the model does not take it for a whole one. */
const CUT_OFF_MARK = '\n\n[This reply was cut off.]';

export class Conversation {
  #turns: ChatMessage[] = [];
  #compactor: Compactor | undefined;

  get metrics(): Metrics | undefined {
    return this.#compactor?.metrics();
  }

  /** Sends one message. If no reply comes, the history stays as it was. */
  async send(text: string, settings: ChatSettings, observer: ChatObserver, signal: AbortSignal): Promise<Completion> {
    const { endpoint, model, system, force } = settings;
    const compactor = this.#rebuildCompactor(settings, observer);
    const turns: ChatMessage[] = [...this.#turns, { role: 'user', content: text }];
    const history: ChatMessage[] = system ? [{ role: 'system', content: system }, ...turns] : turns;
    const ask = (request: Compacted<ChatMessage>): Promise<Completion> => {
      observer.onRequest(request, history);
      return complete(endpoint, model, request.messages, signal, observer.onText);
    };
    const askWithLess = async (overflow: unknown): Promise<Completion> => {
      const request = await compactor.compact(history, { overflow, signal }).catch((error: unknown) => {
        // The endpoint's own words say more than ours about a limit that only it knows.
        throw error instanceof CompactorError ? overflow : error;
      });
      observer.onNotice(`Too long for the model, so it was sent again with less. ${messageOf(overflow)}`);
      return ask(request);
    };

    const request = await compactor.compact(history, { force, signal });
    const reply = await ask(request).catch((error: unknown) => (isContextOverflow(error) ? askWithLess(error) : Promise.reject(error)));
    this.#turns = [...turns, { role: 'assistant', content: reply.cutOff ? reply.text + CUT_OFF_MARK : reply.text }];
    try {
      if (reply.usage) compactor.observe(reply.usage);
    } catch {
      observer.onNotice("The endpoint's usage could not be read, so the figures are estimates.");
    }
    return reply;
  }

  /** Takes the last message and its reply out of the history. */
  rewind(): void {
    this.#turns = this.#turns.slice(0, -2);
  }

  /** The settings can change in mid-chat. The state carries over even from a failed send, so no summary is bought twice. */
  #rebuildCompactor({ endpoint, model, callbackModel, policy, maxTokens, threshold }: ChatSettings, observer: ChatObserver): Compactor {
    const callback = (name: CallbackName) => async (request: { prompt: string; signal: AbortSignal }) => {
      const reply = complete(endpoint, callbackModel, [{ role: 'user', content: request.prompt }], request.signal);
      observer.onCallback(name, reply);
      // A warning quotes all that an error holds, and the message is enough.
      return reply.catch((error: unknown) => Promise.reject(messageOf(error)));
    };
    this.#compactor = createCompactor({
      format: 'openai-chat', model, summaryModel: callbackModel, policy, maxTokens, threshold, state: this.#compactor?.state,
      summarize: callback('summarize'), classify: callback('classify'),
    });
    return this.#compactor;
  }
}
