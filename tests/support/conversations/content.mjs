// Synthetic text and images.
import { Random } from './random.mjs';

/** Every generated text carries a unique tag, so that a test can tell where a piece of output came from. */
export const TAG = /q\d{7}z/g;
export const tagsIn = (text) => text.match(TAG) ?? [];

const WORDS = 'the order parser cache value request returns before after every retry index ledger invoice window limit checks missing'.split(' ');
const hex = (random, length) => random.string('0123456789abcdef', length);
const words = (random, count) => Array.from({ length: count }, () => random.pick(WORDS)).join(' ');
const name = (random) => `${random.pick(WORDS)}_${random.pick(WORDS)}`;

const LINE = {
  prose: (random) => `So ${words(random, 12)}.`,
  code: (random) => `const ${name(random)} = ${name(random)}(${random.int(0, 999)}, "${random.pick(WORDS)}");`,
  log: (random) => `[${random.pick(['info', 'warn', 'error'])}] src/${name(random)}.ts:${random.int(1, 400)} ${words(random, 5)}`,
  cjk: (random) => `${random.string('订单解析缓存请求返回之前重试索引账本发票窗口限制の確認テスト실패했다', 16)}。`,
  emoji: (random) => `${random.string('😀🚀🧪𝒳𠮷', 5)}👩‍👩‍👧🇯🇵`,
  hex: (random) => hex(random, 32),
  minified: (random) => `!function(${random.string('abcxyz', 1)}){return e[${random.int(0, 99)}]&&t._${hex(random, 3)}||n?0:~r}();`,
  special: (random) => `<|endoftext|> ${words(random, 4)} <|im_start|>\u0000 \\u0041 \r`,
  broken: (random) => `${words(random, 4)} \ud83d and \udc00 ${words(random, 4)}`,
};

export const STYLES = Object.keys(LINE);

// Lines repeat across texts, which makes them cheap to build and to count.
const POOLS = Object.fromEntries(
  STYLES.map((style, seed) => {
    const random = new Random(seed);
    return [style, Array.from({ length: 200 }, () => LINE[style](random))];
  }),
);

/** `count` lines of about 15 tokens each. */
export function lines(random, count, style = 'prose') {
  return Array.from({ length: count }, () => random.pick(POOLS[style])).join('\n');
}

/** Base64 of a PNG header that states this size, padded to `bytes`. */
export function png(width = 64, height = 64, bytes = 120) {
  const file = Buffer.alloc(bytes, 'synthetic');
  file.write('89504e470d0a1a0a0000000d49484452', 'hex');
  file.writeUInt32BE(width, 16);
  file.writeUInt32BE(height, 20);
  return file.toString('base64');
}
