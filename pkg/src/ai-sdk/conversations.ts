import type { Compactor, CompactorState } from 'context-compactor';
import { sharedLength, trailOf, type Message } from './trail.js';

export interface Conversation {
  readonly compactor: Compactor<'ai-sdk'>;
  /** Of the latest prompt. */
  trail: number[];
  /** A request is under way, and its usage has yet to be observed. */
  busy: boolean;
  /** The calls to our tools in the latest reply, each with the uncompacted prompt that led to it. */
  readonly calls: Map<string, readonly Message[]>;
}

/**
 * Gives each conversation that passes through one model a compactor of its own. The SDK names no
 * conversation, so a prompt goes to the one that it continues. A wrong match costs a summary and leaks
 * nothing, because a compactor applies only the decisions whose messages it finds.
 */
export class Conversations {
  readonly tools: Compactor<'ai-sdk'>['tools'];
  readonly #create: (state?: CompactorState) => Compactor<'ai-sdk'>;
  readonly #limit: number;
  /** Least recently used first. */
  readonly #kept = new Set<Conversation>();

  constructor(create: (state?: CompactorState) => Compactor<'ai-sdk'>, limit: number) {
    this.#create = create;
    this.#limit = limit;
    this.tools = create().tools;
  }

  open(messages: readonly Message[]): Conversation {
    const trail = trailOf(messages);
    const { closest, continues } = this.#closest(trail);
    // An edit, a branch or a twin starts from a copy of the state, and leaves the original to carry on.
    const conversation = closest && continues ? closest : { compactor: this.#create(closest?.compactor.state), trail, busy: false, calls: new Map() };
    conversation.trail = trail;
    conversation.calls.clear();
    this.#kept.delete(conversation);
    this.#kept.add(conversation);
    for (const oldest of this.#kept) {
      if (this.#kept.size <= this.#limit) break;
      this.#kept.delete(oldest);
    }
    return conversation;
  }

  /** Some providers number their calls from zero, so the id alone does not tell whose call it is. */
  runTool(name: string, input: unknown, toolCallId: string, messages: readonly Message[]): string {
    const trail = trailOf(messages);
    const caller = [...this.#kept].findLast((kept) => kept.calls.has(toolCallId) && kept.trail.length === trail.length && sharedLength(kept.trail, trail) === trail.length);
    const { compactor, calls } = caller ?? this.open(messages);
    const history = calls.get(toolCallId) ?? messages;
    calls.delete(toolCallId);
    return compactor.runTool(name, input, history) ?? '';
  }

  #closest(trail: readonly number[]): { closest?: Conversation; continues: boolean } {
    let best: { closest?: Conversation; continues: boolean; length: number } = { continues: false, length: 1 };
    for (const kept of this.#kept) {
      const length = sharedLength(kept.trail, trail);
      const continues = length === kept.trail.length && !kept.busy && (kept.calls.size === 0 || trail.length > length);
      if (length > best.length || (length === best.length && continues >= best.continues)) best = { closest: kept, continues, length };
    }
    return best;
  }
}
