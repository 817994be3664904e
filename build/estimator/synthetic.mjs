// Seeded synthetic text of the kinds that real transcripts hold too little of.
import { exactCount } from './model.mjs';

let seed = 1;
/** A whole number below `limit`. @param {number} limit */
export function below(limit) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return Math.floor((seed / 2 ** 32) * limit);
}

/** @type {(first: number, last: number) => string} */
const range = (first, last) => String.fromCodePoint(...Array.from({ length: last - first + 1 }, (_, i) => first + i));
/** @type {(length: number, make: () => string, separator?: string) => string} */
const repeat = (length, make, separator = '') => Array.from({ length }, make).join(separator);
/** @type {(alphabet: ArrayLike<string>, length: number) => string} */
const draw = (alphabet, length) => repeat(length, () => alphabet[below(alphabet.length)]);

/** @param {string} alphabet */
const commonOf = (alphabet) => [...alphabet].filter((char) => exactCount(char) === 1).join('');

const [LOWER, UPPER, DIGITS, HEX] = [range(0x61, 0x7a), range(0x41, 0x5a), range(0x30, 0x39), '0123456789abcdef'];
const PUNCTUATION = range(0x21, 0x7e).replace(/[a-z\d]/gi, '');
const ALPHABETS = {
  lower: LOWER, upper: UPPER, letters: LOWER + UPPER, base64: `${LOWER}${UPPER}${DIGITS}+/`,
  base64url: `${LOWER}${UPPER}${DIGITS}-_`, base36: LOWER + DIGITS, base32: `${UPPER}234567`, hex: HEX,
  upperHex: HEX.toUpperCase(), digits: DIGITS, punctuation: PUNCTUATION, printable: range(0x20, 0x7e),
  ascii: range(0, 0x7f), control: range(0, 0x1f), whitespace: ' \n\t\r', blanks: ' \t', dna: 'ACGT', lowerDna: 'acgt',
  protein: 'ACDEFGHIKLMNPQRSTVWY', latin1: range(0x20, 0xff), accented: range(0xc0, 0x17f), marks: LOWER + range(0x300, 0x36f),
  greek: range(0x3b1, 0x3c9), cyrillic: range(0x430, 0x44f), mixedCyrillic: range(0x410, 0x44f), armenian: range(0x561, 0x586),
  hebrew: range(0x5d0, 0x5ea), arabic: range(0x627, 0x64a), devanagari: range(0x905, 0x94d), indic: range(0x980, 0xdff),
  thai: range(0xe01, 0xe3a), georgian: range(0x10d0, 0x10f0), kana: range(0x3041, 0x30fa), han: range(0x4e00, 0x9fa5),
  hangul: range(0xac00, 0xd7a3), symbols: range(0x2000, 0x2bff), boxes: range(0x2500, 0x259f), fullWidth: range(0xff01, 0xff9f),
  emoji: range(0x1f300, 0x1f64f), faces: range(0x1f600, 0x1f64f), myanmar: range(0x1000, 0x1039), khmer: range(0x1780, 0x17d2),
  bengali: range(0x985, 0x9b9), hiragana: range(0x3041, 0x3093), katakana: range(0x30a1, 0x30f3), bits: '01',
  devanagariLetters: range(0x905, 0x939), thaiLetters: range(0xe01, 0xe2e),
  commonHan: commonOf(range(0x4e00, 0x9fa5)), commonHangul: commonOf(range(0xac00, 0xd7a3)),
};

/** @returns {[name: string, text: string][]} */
export function syntheticTexts() {
  /** @type {[string, string][]} */
  const texts = Object.entries(ALPHABETS).flatMap(([name, alphabet]) => {
    const chars = [...alphabet];
    return [
      [name, repeat(100, () => draw(chars, 300), '\n')],
      [`${name} words`, repeat(5000, () => draw(chars, 1 + below(10)), ' ')],
    ];
  });
  const uuid = () => [8, 4, 4, 4, 12].map((length) => draw(HEX, length)).join('-');
  /** @param {number} zeros */
  const binary = (zeros) => Buffer.from(Array.from({ length: 30_000 }, () => (below(100) < zeros ? 0 : below(256))));
  const record = () => JSON.stringify({ [draw(LOWER, 1 + below(3))]: below(10 ** below(7)), v: [below(99) / 8, draw(LOWER, 5)] });
  const keys = ['id', 'x', 'y', 'n', 'ok', 'name', 'type', 'tags', 'value', 'items', 'ts'];
  const value = () => [below(1e5), below(1000) / 1000, below(2) > 0, null, draw(LOWER, 1 + below(3)), [draw(LOWER, 1)]][below(6)];
  const row = () => JSON.stringify(Object.fromEntries(Array.from({ length: 4 }, () => [draw(keys, 1), value()])));
  texts.push(
    ['uuids', repeat(1000, uuid, '\n')],
    ['numbers', repeat(6000, () => String((below(2e6) - 1e6) / 10 ** below(6)), ',')],
    ['hex dump', repeat(10_000, () => draw(HEX, 2), ' ')],
    ['escapes', repeat(5000, () => `\\u${draw(HEX, 4)}`)],
    ['percent-encoded', encodeURIComponent(draw(ALPHABETS.han, 3000))],
    ['sparse base64', binary(70).toString('base64')],
    ['bytes as UTF-8', binary(20).toString()],
    ['records', repeat(1500, record, ',')],
    ['rows', repeat(1500, row, ',')],
    ['addresses', repeat(3000, () => `0x${draw(below(2) ? HEX : ALPHABETS.upperHex, 2 << below(3))}${draw([' ', ', ', '\n'], 1)}`)],
    ['table', repeat(8000, () => `${below(10 ** (1 + below(5)))}${draw(',,;|\t\n:.- ', 1)}`)],
  );
  return texts;
}
