import { DurableObject } from 'cloudflare:workers';
import { compactingFetch } from 'context-compactor/fetch';

export interface Env {
  CONVERSATIONS: DurableObjectNamespace<Conversation>;
  UPSTREAM: string;
  MAX_TOKENS: string;
  API_SECRET?: string;
  UPSTREAM_KEY?: string;
}

const IDLE_MS = 30 * 24 * 60 * 60 * 1000;

/** Keeps one conversation's state. Its sub-agents and side requests are told apart by their histories. */
export class Conversation extends DurableObject<Env> {
  #kv = this.ctx.storage.kv;
  #send = compactingFetch({
    maxTokens: Number(this.env.MAX_TOKENS),
    store: { get: (key) => this.#kv.get<string>(key), set: (key, value) => this.#kv.put(key, value), delete: (key) => this.#kv.delete(key) },
    onPassThrough: ({ path, message }) => console.log(`${path} passed through unchanged. ${message}`),
  });

  /** Takes the request as the provider is to get it. */
  override async fetch(request: Request): Promise<Response> {
    await this.ctx.storage.setAlarm(Date.now() + IDLE_MS);
    // A redirect must not take the key to another host.
    return this.#send(request, { redirect: 'manual' });
  }

  override alarm(): Promise<void> {
    return this.ctx.storage.deleteAll();
  }
}
