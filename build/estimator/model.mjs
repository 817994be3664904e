// The estimator's table, and which of its entries a text adds up. `src/base/estimate.rs` reads it the same way.
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

/** Table entries are signed bytes, in this many parts of a token. */
export const UNIT = 64;
export const CLASSES = 64;
const TRIPLE_BITS = 12;
const WIDE_PAIR_BITS = 12;
const BLOCKS = 2048;

// The weights, which are fitted.
export const PAIRS = 0;
export const TRIPLES = PAIRS + CLASSES * CLASSES;
export const WIDE_PAIRS = TRIPLES + (1 << TRIPLE_BITS);
export const COMMON_BLOCKS = WIDE_PAIRS + (1 << WIDE_PAIR_BITS);
export const RUNS = COMMON_BLOCKS + 512;
export const WEIGHTS = RUNS + 256;

const [DIGIT, CONTROL, LATIN, WIDE, RARE] = [0, 1, 2, 3, 4];
const ASCII_CLASSES = [
  ...'abcdefghijklmnopqrstuvwxyz', 'AEIOU', 'CDLMNPRST', 'BFGHJKQVWXYZ', ...' \n\t\r',
  ...'"\'(),-./:;<=>[\\]_`{}*', '~^%&', '!?', '$@', '#', '+|',
];
const classOfAscii = Uint8Array.from({ length: 128 }, (_, code) => {
  const char = String.fromCharCode(code);
  const index = ASCII_CLASSES.findIndex((members) => members.includes(char));
  return /\d/.test(char) ? DIGIT : index < 0 ? CONTROL : RARE + 1 + index;
});

/** Pairs that each mark a different word, number, run of symbols or line end. No token spans two of those. */
const CERTAIN_TOKEN = /[^a-zA-Z'][a-zA-Z]|[a-z][A-Z]|\D\d|[a-zA-Z\d][\r\n]|[!-.:-@[-`{-~]\s/;
const isCertain = new Uint8Array(CLASSES * CLASSES);
classOfAscii.forEach((lastClass, last) => classOfAscii.forEach((charClass, code) => {
  if (CERTAIN_TOKEN.test(String.fromCharCode(last, code))) isCertain[lastClass * CLASSES + charClass] = 1;
}));

const ordinary = { disallowedSpecial: new Set() };
/** @param {string} text */
export const exactCount = (text) => countTokens(text, ordinary);

const tokensOfChar = Uint8Array.from({ length: BLOCKS * 64 }, (_, code) => exactCount(String.fromCodePoint(code)));
/** @param {number} code */
const isCommon = (code) => code < 0x10000 && tokensOfChar[code] === 1;
/** What a character that is no token of its own costs in each block of 64, in quarters of a token. */
const rareQuarters = Uint8Array.from({ length: BLOCKS }, (_, block) => {
  const costs = tokensOfChar.subarray(block * 64, block * 64 + 64).filter((_, low) => !isCommon(block * 64 + low));
  return costs.length ? Math.ceil((4 * costs.reduce((sum, cost) => sum + cost, 0)) / costs.length) : 0;
});

/**
 * Runs of ASCII and of box drawing have an entry for each character. Other runs cost a token a character.
 * @param {number} code
 */
const runSlot = (code) => (code < 0x80 ? code : code >> 7 === 0x2500 >> 7 ? 0x80 | (code & 0x7f) : -1);
/** @param {number} slot */
export const charOfRunSlot = (slot) => String.fromCharCode(slot < 0x80 ? slot : 0x2500 + (slot & 0x7f));

/** @type {(beforeLast: number, last: number, code: number) => number} */
const tripleHash = (beforeLast, last, code) => ((beforeLast * 0x6f4b + last * 0x2c95 + code * 0x9e37) & 0xffff) >> (16 - TRIPLE_BITS);
/** @type {(last: number, code: number) => number} */
const widePairHash = (last, code) => Math.imul((last << 16) ^ code, 0x9e3779b1) >>> (32 - WIDE_PAIR_BITS);

/**
 * The weights that `text` adds up, the tokens that it costs beside them, and the fewest that it can have.
 * @param {string} text
 */
export function featuresOf(text) {
  const entries = [];
  let [fixed, certain, digits, lastClass, last, beforeLast] = [0, 0, 0, classOfAscii[10], 0x20, 10];
  for (const char of text) {
    let code = char.codePointAt(0) ?? 0;
    const isDigit = code >= 0x30 && code <= 0x39;
    if (isDigit && digits === 3) fixed += 1;
    digits = isDigit ? (digits % 3) + 1 : 0;
    if (isDigit) code = 0x30;
    const rare = code >= 0x80 && !isCommon(code);
    const wideClass = rare ? RARE : code < 0x250 || code >> 8 === 0x1e ? LATIN : WIDE;
    const charClass = code >= 0x80 ? wideClass : classOfAscii[code];
    const pair = PAIRS + lastClass * CLASSES + charClass;
    certain += isCertain[pair];
    if (rare) {
      entries.push(pair);
      fixed += (rareQuarters[code >> 6] ?? 16) / 4;
    } else if (code === last && code === beforeLast) {
      if (runSlot(code) < 0) fixed += 1;
      entries.push(runSlot(code) < 0 ? pair : RUNS + runSlot(code));
    } else if (code < 0x80) {
      entries.push(pair, TRIPLES + tripleHash(beforeLast, last, code));
    } else {
      entries.push(pair, COMMON_BLOCKS + (code >> 7), WIDE_PAIRS + widePairHash(last, code));
    }
    [lastClass, beforeLast, last] = [charClass, last, code & 0xffff];
  }
  return { entries: Uint16Array.from(entries), fixed, certain };
}

/**
 * The whole of `table.bin`: the weights, then what is read off the vocabulary.
 * @param {Float64Array} weights
 */
export function tableOf(weights) {
  const commonBits = Uint8Array.from({ length: 0x10000 / 8 }, (_, byte) =>
    [0, 1, 2, 3, 4, 5, 6, 7].reduce((bits, bit) => bits | (Number(isCommon(byte * 8 + bit)) << bit), 0));
  const rounded = Int8Array.from(weights, (weight) => Math.round(weight * UNIT));
  // A run's weight is fitted alone, to keep it above its floor, but the estimator always adds the pair's.
  for (let slot = 0; slot < 256; slot++) {
    const charClass = classOfAscii[slot] ?? WIDE;
    rounded[RUNS + slot] -= rounded[PAIRS + charClass * CLASSES + charClass];
  }
  isCertain.forEach((certain, pair) => (rounded[PAIRS + pair] |= certain << 7));
  return Buffer.concat([new Uint8Array(rounded.buffer), classOfAscii, rareQuarters, commonBits]);
}
