import { partsOf } from '../validity/common.mjs';

export const textOf = (content) => partsOf(content).map((part) => part.text ?? '').join('');

/** Text as a stream delivers it, in two pieces. */
export const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

/** A message as the model reads it: a string and a lone text part are the same. */
export const normalized = (message) =>
  Object.fromEntries(Object.entries(message).map(([key, value]) => [
    key,
    key === 'content' || key === 'output' ? partsOf(value).map((part) => (part.text === undefined ? part : { ...part, type: 'text' })) : value,
  ]));

/** A model reads past a closing note from the compactor, and past the short reply that leads up to it. */
export function beforeNotes(messages) {
  const [reply, note] = [messages.at(-2), messages.at(-1)];
  const endsInNote = reply?.role === 'assistant' && textOf(reply.content) === 'Understood.' && textOf(note.content).startsWith('<ctx:');
  return endsInNote ? beforeNotes(messages.slice(0, -2)) : messages;
}
