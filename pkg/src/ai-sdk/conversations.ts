import type { Compactor, CompactorState } from 'context-compactor';
import { applyOwnCalls } from './own-calls.js';
import { sharedLength, trailOf, type Message } from './trail.js';

export interface Conversation {
  readonly compactor: Compactor<'ai-sdk'>;
  /** The latest prompt, uncompacted. References count its messages, which differ from those that a tool is given. */
  prompt: readonly Message[];
  /** A request is under way, and its usage has yet to be observed. */
  busy: boolean;
  /** The ids of the tool calls in the latest reply. */
  calls: string[];
}

/** Finds the compactor for a prompt, or for a call to one of its tools. */
export interface Conversations {
  readonly tools: Compactor<'ai-sdk'>['tools'];
  open(prompt: readonly Message[]): Conversation;
  runTool(name: string, input: unknown, toolCallId: string, messages: readonly Message[]): string | undefined;
}

export function oneConversation(compactor: Compactor<'ai-sdk'>): Conversations {
  let latest: Conversation | undefined;
  return {
    tools: compactor.tools,
    open: (prompt) => (latest = { compactor, prompt, busy: false, calls: [] }),
    runTool: (name, input, toolCallId, messages) => compactor.runTool(name, input, latest?.calls.includes(toolCallId) ? latest.prompt : messages),
  };
}

type Kept = Conversation & { trail: number[] };

/**
 * Gives each conversation that passes through one model a compactor of its own. The SDK names no
 * conversation, so a prompt goes to the one that it continues. A wrong match costs a summary and leaks nothing:
 * a compactor applies only the decisions whose messages it finds, and facts come from the prompt's own calls.
 */
export class ManyConversations implements Conversations {
  readonly tools: Compactor<'ai-sdk'>['tools'];
  readonly #create: (state?: CompactorState) => Compactor<'ai-sdk'>;
  readonly #limit: number;
  /** Least recently used first. */
  readonly #kept = new Set<Kept>();

  constructor(create: (state?: CompactorState) => Compactor<'ai-sdk'>, limit: number) {
    this.#create = create;
    this.#limit = limit;
    this.tools = create().tools;
  }

  open(prompt: readonly Message[]): Conversation {
    const trail = trailOf(prompt);
    const { closest, continues } = this.#closest(trail, prompt);
    const continued = continues ? closest : undefined;
    // An edit, a branch or a twin starts from a copy of the state, and leaves the original to carry on.
    const compactor = continued?.compactor ?? this.#create(closest?.compactor.state);
    applyOwnCalls(compactor, prompt, continued ? Math.max(0, continued.prompt.length - 1) : 0);

    const conversation = { compactor, prompt, trail, busy: false, calls: [] };
    if (continued) this.#kept.delete(continued);
    this.#kept.add(conversation);
    const [oldest] = this.#kept;
    if (this.#kept.size > this.#limit) this.#kept.delete(oldest!);
    return conversation;
  }

  runTool(name: string, input: unknown, toolCallId: string, messages: readonly Message[]): string | undefined {
    const trail = trailOf(messages);
    // Some providers number their calls from zero, so the id alone does not tell whose call it is.
    const caller = [...this.#kept].findLast((kept) => kept.calls.includes(toolCallId) && kept.trail.length === trail.length && sharedLength(kept.trail, trail) === trail.length);
    return this.#create(caller?.compactor.state).runTool(name, input, caller?.prompt ?? messages);
  }

  #closest(trail: readonly number[], prompt: readonly Message[]): { closest?: Kept; continues: boolean } {
    let best: { closest?: Kept; continues: boolean; length: number } = { continues: false, length: 1 };
    for (const kept of this.#kept) {
      const length = sharedLength(kept.trail, trail);
      const continues = length === kept.trail.length && !kept.busy && hasReplyTo(kept, prompt);
      if (length > best.length || (length === best.length && continues >= best.continues)) best = { closest: kept, continues, length };
    }
    // Conversations that only open alike have no decisions to share.
    return best.continues || (best.length > 1 && best.length * 2 > trail.length) ? best : { continues: false };
  }
}

/** A conversation that is waiting for its tools is left to the run that called them. */
function hasReplyTo({ calls: [call], prompt: { length } }: Conversation, prompt: readonly Message[]): boolean {
  const makesCall = ({ role, content }: Message) => role === 'assistant' && typeof content !== 'string' && content.some(({ toolCallId }) => toolCallId === call);
  return call === undefined || prompt.slice(length - 1).some(makesCall);
}
