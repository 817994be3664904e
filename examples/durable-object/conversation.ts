import Anthropic from '@anthropic-ai/sdk';
import { DurableObject } from 'cloudflare:workers';
import { createCompactor, isContextOverflow, type CompactorState, type HistoryStore, type PreparedSummary, type SummarizeRequest } from 'context-compactor';

export interface Env {
  CONVERSATIONS: DurableObjectNamespace<Conversation>;
  MAX_TOKENS: string;
  /** If set, no turn below the ceiling waits for a summary. */
  BACKGROUND_SUMMARIES?: string;
  API_SECRET?: string;
  ANTHROPIC_API_KEY: string;
  ANTHROPIC_BASE_URL?: string;
}

type Message = { role: 'user' | 'assistant'; content: string };

const model = 'claude-sonnet-4-6';
const summaryModel = 'claude-haiku-5-5';
const instructions = 'You are a helpful assistant.';
/** Well inside the 2 MB that a row holds. */
const MAX_CHARACTERS = 200_000;
const PAGE_MESSAGES = 50;

export class Conversation extends DurableObject<Env> {
  #client = new Anthropic({ apiKey: this.env.ANTHROPIC_API_KEY, baseURL: this.env.ANTHROPIC_BASE_URL });
  #sql = this.ctx.storage.sql;
  /** An object takes other requests while it waits for the model, so sends queue here. */
  #lastSend: Promise<unknown> = Promise.resolve();

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    this.#sql.exec(`CREATE TABLE IF NOT EXISTS messages (position INTEGER PRIMARY KEY, role TEXT NOT NULL, content TEXT NOT NULL);
      CREATE TABLE IF NOT EXISTS compactor (id INTEGER PRIMARY KEY, state TEXT NOT NULL);
      CREATE TABLE IF NOT EXISTS prepared (id INTEGER PRIMARY KEY, summary TEXT NOT NULL)`);
  }

  /** GET gives a page of the history. POST takes a message and streams lines of JSON: `text`, then `done` or `error`. */
  override async fetch(request: Request): Promise<Response> {
    if (request.method === 'GET') return Response.json(this.#page(new URL(request.url)));
    if (request.method !== 'POST') return new Response('Use GET or POST', { status: 405, headers: { allow: 'GET, POST' } });
    const text = await request.text();
    if (!text.trim() || text.length > MAX_CHARACTERS) return new Response(`Send 1 to ${MAX_CHARACTERS} characters`, { status: 400 });

    const { readable, writable } = new TextEncoderStream();
    const writer = writable.getWriter();
    // Nothing waits for the caller, so one who leaves cannot hold up the queue.
    const emit = (event: object) => void writer.write(`${JSON.stringify(event)}\n`).catch(() => {});
    this.#lastSend = this.#lastSend
      .then(() => this.#send(text, (delta) => emit({ text: delta })))
      .then(() => emit({ done: true }), (error) => emit({ error: String(error) }))
      .then(() => void writer.close().catch(() => {}));
    this.ctx.waitUntil(this.#lastSend);
    return new Response(readable, { headers: { 'content-type': 'application/x-ndjson' } });
  }

  async #send(text: string, onText: (delta: string) => void): Promise<void> {
    const history = this.#historyWith({ role: 'user', content: text });
    const compactor = createCompactor({
      format: 'anthropic',
      model,
      maxTokens: Number(this.env.MAX_TOKENS),
      summaryModel,
      summarize: (request) => this.#summarize(request),
      state: this.#loadState(),
      ...(this.env.BACKGROUND_SUMMARIES && this.#inBackground()),
    });

    const callModel = async (overflow?: unknown) => {
      const { messages, system, report } = await compactor.compact(history, { system: instructions, overflow });
      // A summary is paid for, so it is saved at once: if the reply is lost, the next try reuses it.
      if (report.compacted) this.#saveState(compactor.state);
      return this.#client.messages.stream({ model, max_tokens: 4_000, system, messages }).on('text', onText).finalMessage();
    };
    const reply = await callModel().catch((error) => (isContextOverflow(error) ? callModel(error) : Promise.reject(error)));
    compactor.observe(reply.usage);
    if (!textOf(reply)) throw new Error(`The model gave no text (${reply.stop_reason})`);

    this.ctx.storage.transactionSync(() => {
      this.#sql.exec("INSERT INTO messages (role, content) VALUES ('user', ?), ('assistant', ?)", text, textOf(reply));
      this.#saveState(compactor.state);
    });
  }

  /** A summary may arrive after later turns have stored their state, so it has a row of its own. */
  #inBackground() {
    const [row] = this.#sql.exec<{ summary: string }>('SELECT summary FROM prepared').toArray();
    return {
      prepared: row && (JSON.parse(row.summary) as PreparedSummary),
      background: {
        waitUntil: (work: Promise<unknown>) => this.ctx.waitUntil(work),
        onSummary: (summary: PreparedSummary) => this.#sql.exec('INSERT OR REPLACE INTO prepared VALUES (1, ?)', JSON.stringify(summary)),
      },
    };
  }

  async #summarize({ prompt, maxTokens, signal }: SummarizeRequest) {
    const reply = await this.#client.messages.create({ model: summaryModel, max_tokens: maxTokens, messages: [{ role: 'user', content: prompt }] }, { signal });
    return { text: textOf(reply), finishReason: reply.stop_reason, usage: reply.usage };
  }

  /** The stored messages, and one that is stored only with its reply. The compactor loads those that it needs. */
  #historyWith(newest: Message): HistoryStore<Message> {
    const stored = this.#sql.exec<{ count: number }>('SELECT coalesce(max(position), 0) AS count FROM messages').one().count;
    return { length: stored + 1, slice: (from, to) => [...this.#messages(from, to), ...(to > stored ? [newest] : [])] };
  }

  /** Positions count from 1. */
  #messages(from: number, to: number): Message[] {
    return this.#sql.exec<Message>('SELECT role, content FROM messages WHERE position > ? AND position <= ? ORDER BY position', from, to).toArray();
  }

  #page({ searchParams }: URL): Message[] {
    const from = Number(searchParams.get('from')) || 0;
    return this.#messages(from, from + PAGE_MESSAGES);
  }

  #loadState(): CompactorState | null {
    const [row] = this.#sql.exec<{ state: string }>('SELECT state FROM compactor').toArray();
    return row ? JSON.parse(row.state) : null;
  }

  #saveState(state: CompactorState): void {
    this.#sql.exec('INSERT OR REPLACE INTO compactor VALUES (1, ?)', JSON.stringify(state));
  }
}

const textOf = ({ content }: Anthropic.Message) => content.map((block) => (block.type === 'text' ? block.text : '')).join('');
