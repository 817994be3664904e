// A provider's response on its way to the client, whose bytes are looked at and never changed.
import { isContextOverflow, type Format } from 'context-compactor';
import { readReply, type WireReply } from 'context-compactor/sharing';

/** How long the client is kept waiting while a response might yet turn out to be an overflow. */
const HOLD_MS = 2000;
const MAX_HELD_CHARACTERS = 1e6;
/** The usage of a longer reply is not observed. */
const MAX_NOTED_CHARACTERS = 16e6;
const OVERFLOW_STATUSES = new Set([400, 413, 422, 500]);

type Read = ReadableStreamReadResult<Uint8Array>;

export class Answer {
  readonly #response: Response;
  readonly #path: string;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  readonly #decoder = new TextDecoder();
  /** Reads that were made ahead of the client. The last may still be pending. */
  readonly #ahead: Promise<Read>[] = [];
  #text = '';

  constructor(response: Response, path: string) {
    this.#response = response;
    this.#path = path;
    this.#reader = response.body?.getReader();
  }

  /** The provider's error, if it says that the request was too long. */
  async overflow(format: Format): Promise<string | undefined> {
    const { ok, status } = this.#response;
    let error: string | null = null;
    if (OVERFLOW_STATUSES.has(status)) {
      await this.#readAhead(() => false);
      error = status === 413 ? `Payload too large: ${this.#text}` : unescaped(this.#text);
    } else if (ok && format === 'openai-responses' && this.#response.headers.get('content-type')?.includes('event-stream')) {
      // This API answers 200 first, and reports an overflow as an event.
      await this.#readAhead(() => this.#reply().isPastPreamble);
      error = this.#reply().error;
    }
    return error !== null && isContextOverflow(error) ? error : undefined;
  }

  discard(): void {
    this.#reader?.cancel().catch(() => {});
  }

  /** The response for the client. `onEnd` gets what came of a successful one, and is awaited before the stream closes. */
  deliver(onEnd: (reply: WireReply) => Promise<void>): Response {
    const [response, reader] = [this.#response, this.#reader];
    if (!reader) return response;
    let ended: Promise<void> | undefined;
    // By now the reply is the client's, and losing its usage must not spoil it.
    const end = () => (ended ??= (async () => (response.ok ? onEnd(this.#reply()) : undefined))().catch(() => {}));
    let isCancelled = false;
    const body = new ReadableStream<Uint8Array>({
      pull: async (output) => {
        const { done, value } = await (this.#ahead.shift() ?? this.#read());
        if (done) await end();
        if (isCancelled) return;
        if (done) output.close();
        else output.enqueue(value);
      },
      // Some clients leave as soon as they have the last event.
      async cancel(reason) {
        isCancelled = true;
        await Promise.all([end(), reader.cancel(reason)]);
      },
    });
    const { status, statusText, headers, url, redirected } = response;
    return Object.defineProperties(new Response(body, { status, statusText, headers }), { url: { value: url }, redirected: { value: redirected } });
  }

  #reply(): WireReply {
    return readReply(this.#path, this.#text);
  }

  async #read(): Promise<Read> {
    const read = await this.#reader!.read();
    if (read.value && this.#text.length < MAX_NOTED_CHARACTERS) this.#text += this.#decoder.decode(read.value, { stream: true });
    return read;
  }

  /** A read that fails is left for the client to meet. */
  async #readAhead(isEnough: () => boolean): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const late = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), HOLD_MS)));
    while (this.#reader && this.#text.length < MAX_HELD_CHARACTERS) {
      const pending = this.#read();
      this.#ahead.push(pending);
      const read = await Promise.race([pending.catch(() => undefined), late]);
      if (!read || read.done || isEnough()) break;
    }
    clearTimeout(timer);
  }
}

/** Some servers write `>` as an escape, which would hide the figures in "210000 tokens > 200000". */
function unescaped(error: string): string {
  try {
    return JSON.stringify(JSON.parse(error));
  } catch {
    return error;
  }
}
