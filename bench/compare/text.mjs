// What a model reads of a message, how many tokens that is, and what in it could be quoted.
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { textOf } from './chat.mjs';

/** @typedef {{ text: string, tokens: number }} View Equal messages share one. */

const MESSAGE_OVERHEAD = 4;
const SHORTEST_LINE = 20;
const WORD = /\w[\w.-]{3,78}\w/g;
/** A word that is no dictionary word: it has an underscore, an inner capital or dot, letters with digits, or many digits. */
const NAME_MARK = /_|[a-z][A-Z]|\w\.[a-z]|[a-z]\d|\d[a-z]|\d{7}/;
/** What a file viewer, a search or a diff puts before a line. */
const LINE_PREFIX = /^\s*(?:\d+[\t→:|]|[+-])?\s*/;

/** @param {string} text */
export const tokensOf = (text) => countTokens(text, { disallowedSpecial: new Set() });
/** @param {string} text */
export const namesIn = (text) => (text.match(WORD) ?? []).filter((word) => NAME_MARK.test(word));
/** @param {string} text */
export const linesIn = (text) => text.split('\n').map((line) => line.replace(LINE_PREFIX, '').trimEnd()).filter((line) => line.length >= SHORTEST_LINE);

/** Each string of a JSON text with its key, or else the text itself. @param {string} text @returns {[string, string][]} */
export function stringsIn(text) {
  const strings = [];
  try {
    if (/^[[{]/.test(text)) JSON.parse(text, (key, value) => typeof value !== 'object' && strings.push([key, String(value)]));
  } catch {
    // Output that only starts as JSON does is plain text.
  }
  return strings.length > 0 ? strings : [['', text]];
}

export class Views {
  #byObject = new WeakMap();
  #byContent = new Map();

  /** @param {import('./chat.mjs').Message} message @returns {View} */
  of(message) {
    if (!this.#byObject.has(message)) this.#byObject.set(message, this.#shared(message));
    return this.#byObject.get(message);
  }

  /** @param {import('./chat.mjs').Message[]} messages */
  tokens(messages) {
    return messages.reduce((sum, message) => sum + this.of(message).tokens, 0);
  }

  #shared({ role, content, tool_calls: calls = [], tool_call_id: answered }) {
    const sent = [textOf(content), ...calls.flatMap((call) => [call.function.name, call.function.arguments])];
    const key = JSON.stringify([role, answered, calls.map((call) => call.id), sent]);
    if (!this.#byContent.has(key)) {
      // Both as sent and without JSON's escapes, since either may be quoted.
      const text = [...new Set([...sent, ...sent.flatMap(stringsIn).map(([, string]) => string)])].join('\n');
      this.#byContent.set(key, { text, tokens: MESSAGE_OVERHEAD + tokensOf(sent.join('\n')) });
    }
    return this.#byContent.get(key);
  }
}
