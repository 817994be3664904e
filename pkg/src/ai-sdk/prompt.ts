export interface Part {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: { type: string; value?: unknown };
  providerExecuted?: boolean;
}

export interface Message {
  role: string;
  content: string | readonly Part[];
}

export const leadingSystemCount = (messages: readonly Message[]): number => Math.max(0, messages.findIndex(({ role }) => role !== 'system'));

const reachesModel = ({ type, providerExecuted }: Part): boolean => type !== 'tool-approval-request' && (type !== 'tool-approval-response' || providerExecuted === true);

/**
 * The messages that a tool is given, each at the place that it had in the prompt, since references count places.
 * The SDK puts its instructions first, joins tool messages and leaves out the approvals that it handles itself.
 */
export function placedAsInPrompt(messages: readonly Message[], instructions: number): Message[] {
  const placed: Message[] = Array.from({ length: instructions - leadingSystemCount(messages) }, () => ({ role: 'system', content: '…' }));
  let results: Part[] | undefined;
  for (const message of messages) {
    const parts = typeof message.content === 'string' ? undefined : message.content.filter(reachesModel);
    if (message.role !== 'tool' || !parts) {
      placed.push(parts ? { ...message, content: parts } : message);
      results = undefined;
    } else if (results) {
      results.push(...parts);
    } else if (parts.length > 0) {
      placed.push({ ...message, content: (results = parts) });
    }
  }
  return placed;
}
