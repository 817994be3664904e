// A token count that owes nothing to the engine.
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

const AS_PLAIN_TEXT = { disallowedSpecial: new Set() };
// No o200k token spans this place, so pieces can be counted and remembered one by one.
const LINE_START = /(?<=\n)(?=[^\s/])/;
// Merging is quadratic in the length of a word.
const PIECE = /[^]{1,2000}/gu;
const counted = new Map();

function remembered(text, count) {
  let tokens = counted.get(text);
  if (tokens === undefined) {
    if (counted.size > 100_000) counted.clear();
    counted.set(text, (tokens = count(text)));
  }
  return tokens;
}

export const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
const countLine = (line) => sum(line.match(PIECE) ?? [], (piece) => countTokens(piece, AS_PLAIN_TEXT));

export const countText = (text) => sum(text.split(LINE_START), (line) => remembered(line, countLine));
