import { CompactorError, createCompactor } from 'context-compactor';
import type { Compactor, CompactorOptions } from 'context-compactor';
import { Conversations as Snapshots, type Visit } from 'context-compactor/sharing';
import { leadingSystemCount, placedAsInPrompt, type Message } from './prompt.js';

/** Finds the compactor for a prompt, or for a call to one of its tools. */
export interface Conversations {
  readonly tools: Compactor<'ai-sdk'>['tools'];
  open<M extends Message>(prompt: readonly M[], name: string | undefined): Promise<Visit<'ai-sdk', M>>;
  runTool(name: string, input: Record<string, string>, messages: readonly Message[]): string | undefined;
}

/** The tools are not told the instructions, so this notes how many messages they have taken up in prompts. */
class Placing {
  readonly #counts = new Set<number>();

  note(prompt: readonly Message[]): void {
    this.#counts.add(leadingSystemCount(prompt));
  }

  /** A reference holds check letters, so it finds nothing where the places are wrong. */
  history(compactor: Compactor<'ai-sdk'>, messages: readonly Message[], { query }: Record<string, string>): Message[] {
    const placings = [...this.#counts].map((count) => placedAsInPrompt(messages, count));
    const [reference] = String(query).split('@');
    const finds = (history: Message[]) => compactor.recall(history, reference!) !== undefined;
    return (placings.length > 1 && query ? placings.find(finds) : undefined) ?? placings[0] ?? placedAsInPrompt(messages, 0);
  }
}

export function oneConversation(compactor: Compactor<'ai-sdk'>): Conversations {
  const placing = new Placing();
  return {
    tools: compactor.tools,
    async open(prompt, name) {
      if (name !== undefined) throw new CompactorError('invalid_options', 'A model with its own `compactor` serves one conversation, so a call cannot name another.');
      placing.note(prompt);
      return { compactor, compact: (options) => compactor.compact(prompt, options), finish: async (usage) => compactor.observe(usage) };
    },
    runTool: (name, input, messages) => compactor.runTool(name, input, placing.history(compactor, messages, input)),
  };
}

export function manyConversations(options: CompactorOptions<'ai-sdk'>, maxConversations: number | undefined): Conversations {
  const conversations = new Snapshots({ maxConversations });
  const placing = new Placing();
  return {
    tools: createCompactor(options).tools,
    open(prompt, name) {
      placing.note(prompt);
      return conversations.open(options, { history: prompt, name });
    },
    // Nothing proves whose call this is, so it is answered from the messages that come with it, and from no state.
    runTool(name, input, messages) {
      const compactor = createCompactor(options);
      return compactor.runTool(name, input, placing.history(compactor, messages, input));
    },
  };
}
