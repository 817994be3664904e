// One request that we understand, from its compaction to the end of its reply.
import type { Compactor, Format } from 'context-compactor';
import type { Visit, WireReply, WireRequest } from 'context-compactor/sharing';
import { Answer } from './answer.js';
import type { Body } from './body.js';
import type { Call } from './call.js';
import type { FetchOptions } from './types.js';

type Watchers = Pick<FetchOptions, 'dryRun' | 'onReport' | 'onOutcome'>;

const savingSoFar = (compactor: Compactor): number | null => compactor.metrics().cost?.saving ?? null;

export class Exchange {
  readonly #call: Call;
  readonly #request: WireRequest;
  readonly #body: Body;
  readonly #visit: Visit<Format, unknown>;
  readonly #watchers: Watchers;
  readonly #savingBefore: number | null;
  /** The body to send, unless it is the caller's own. */
  #compacted: string | undefined;

  constructor(call: Call, request: WireRequest, body: Body, visit: Visit<Format, unknown>, watchers: Watchers) {
    this.#call = call;
    this.#request = request;
    this.#body = body;
    this.#visit = visit;
    this.#watchers = watchers;
    this.#savingBefore = watchers.onOutcome ? savingSoFar(visit.compactor) : null;
  }

  async compact(overflow?: string): Promise<void> {
    const { system, tools } = this.#body;
    const { messages, report } = await this.#visit.compact({ system, tools, overflow, signal: this.#call.signal });
    this.#watchers.onReport?.(report, { path: this.#call.path, model: this.#request.model });
    this.#compacted = this.#body.isHistory(messages) ? undefined : this.#body.with(messages);
  }

  async send(): Promise<Response> {
    let answer = await this.#attempt(false);
    if (!this.#watchers.dryRun && (await this.#shrinksAfter(answer))) {
      answer.discard();
      answer = await this.#attempt(true);
    }
    return answer.deliver((reply) => this.#finish(reply));
  }

  async #attempt(isExtra: boolean): Promise<Answer> {
    const body = this.#watchers.dryRun ? undefined : this.#compacted;
    return new Answer(await (body === undefined ? this.#call.sendAsItCame() : this.#call.send({ body, isExtra })), this.#call.path);
  }

  /** Whether the answer is an overflow, and there is a smaller request to try. If not, the client gets that answer. */
  async #shrinksAfter(answer: Answer): Promise<boolean> {
    const refused = this.#compacted;
    try {
      const overflow = await answer.overflow(this.#request.format);
      if (overflow === undefined) return false;
      await this.compact(overflow);
    } catch {
      this.#call.signal?.throwIfAborted();
      return false;
    }
    return this.#compacted !== undefined && this.#compacted !== refused;
  }

  async #finish({ text, calls, usage, error }: WireReply): Promise<void> {
    if (error !== null) return;
    const { dryRun, onOutcome } = this.#watchers;
    try {
      // In a dry run the usage is of another request than the one that the compactor made.
      if (!dryRun) await this.#visit.finish(usage, [text, ...calls]);
    } finally {
      const saving = onOutcome ? savingSoFar(this.#visit.compactor) : null;
      onOutcome?.({
        path: this.#call.path,
        model: this.#request.model,
        bytes: this.#body.size,
        compactedBytes: this.#compacted === undefined ? this.#body.size : new TextEncoder().encode(this.#compacted).length,
        saving: saving === null ? null : saving - (this.#savingBefore ?? 0),
      });
    }
  }
}
