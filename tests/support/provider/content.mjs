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
