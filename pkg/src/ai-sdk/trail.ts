export interface Part {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: { type: string; value?: unknown };
}

export interface Message {
  role: string;
  content: string | readonly Part[];
}

/** Two 32-bit multiplicative hashes, folded into the 53 bits of a number. */
function digest(text: string): number {
  let low = 0x811c9dc5;
  let high = text.length;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    low = Math.imul(low ^ unit, 0x01000193);
    high = Math.imul(high ^ unit, 0x5bd1e995) ^ (high >>> 15);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

function wordsOf({ text, toolCallId, input, output }: Part): string | undefined {
  if (!output) return text ?? (input === undefined ? undefined : toolCallId + JSON.stringify(input));
  const { type, value } = output;
  if (type === 'content') return (value as Part[]).map((item) => item.text).join('');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/**
 * A number for each thing said. It is the same for the messages that a tool is given and for the prompt that
 * the SDK makes of them, which puts the instructions first, downloads files and joins tool messages.
 */
export function trailOf(messages: readonly Message[]): number[] {
  return messages
    .slice(Math.max(0, messages.findIndex(({ role }) => role !== 'system')))
    .flatMap(({ content }) => (typeof content === 'string' ? content : content.map(wordsOf)))
    .flatMap((words) => (words ? digest(words) : []));
}

export function sharedLength(a: readonly number[], b: readonly number[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
