import type { Compactor } from 'context-compactor';
import type { Message, Part } from './prompt.js';

/**
 * The agent's tools run on copies of the state, in parallel and perhaps in a run that is then abandoned.
 * They take effect here, once their results are in the history from message `from` on.
 * A call that failed, or that a person refused, has no effect.
 */
export function applyOwnCalls(compactor: Compactor<'ai-sdk'>, history: readonly Message[], from: number): void {
  const latestReply = history.findLastIndex(({ role }) => role === 'assistant');
  const calls = new Map<string | undefined, Part>();
  for (let index = from; index < history.length; index++) {
    const { content } = history[index]!;
    for (const part of typeof content === 'string' ? [] : content) {
      if (part.type === 'tool-call') calls.set(part.toolCallId, part);
      if (!part.output || /^error|denied$/.test(part.output.type)) continue;
      const { toolName, input } = calls.get(part.toolCallId) ?? {};
      if (toolName === 'remember_fact' || (toolName === 'compact_context' && index > latestReply)) compactor.runTool(toolName, input, history);
    }
  }
}
