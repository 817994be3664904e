// Writes `src/base/estimate/words.txt`: the commonest words that are one o200k token however they stand.
import { writeFileSync } from 'node:fs';
import { countTokens, decode } from 'gpt-tokenizer/encoding/o200k_base';

const WORDS = 2000;

/** @param {string} word */
function isOneToken(word) {
  const capitalised = word.charAt(0).toUpperCase() + word.slice(1);
  return [word, ` ${word}`, capitalised, ` ${capitalised}`].every((form) => countTokens(form) === 1);
}

const words = [];
// Commoner tokens have lower ranks.
for (let rank = 0; words.length < WORDS; rank++) {
  const word = /^ ([a-z]{2,})$/.exec(decode([rank]))?.[1];
  if (word && isOneToken(word)) words.push(word);
}
writeFileSync(new URL('../../src/base/estimate/words.txt', import.meta.url), `\n${words.sort().join('\n')}\n`);
