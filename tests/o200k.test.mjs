// The JavaScript side of `o200k`. `o200k.rs` tests the counting itself.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { o200k } from 'context-compactor/o200k';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

/** @param {string} text */
const expected = (text) => countTokens(text, { disallowedSpecial: new Set() });

test('is a tokenizer whose count needs no receiver', () => {
  const { count, vocabulary } = o200k;
  assert.equal(vocabulary, 'o200k');
  assert.deepEqual(['', 'hello world', 'a\0b'].map(count), [0, 2, 3]);
});

// Only the WebAssembly build classifies bytes with SIMD.
test('agrees with gpt-tokenizer on seeded mixes of every ASCII character', () => {
  const ascii = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  const parts = [...ascii, ...'     \n\n\n\t\r//é中😀', 'the', 'Word', '    ', '2024', "it's"];
  let seed = 1;
  const pick = () => parts[(seed = (seed * 48_271) % 0x7fffffff) % parts.length];
  for (let round = 0; round < 2000; round++) {
    const text = Array.from({ length: 200 }, pick).join('');
    assert.equal(o200k.count(text), expected(text), JSON.stringify(text));
  }
});

test('counts special tokens as ordinary text', () => {
  assert.equal(o200k.count('<|endoftext|>'), 7);
});

test('counts a lone surrogate as U+FFFD', () => {
  for (const text of ['\ud83d', 'a\udc00b', 'cut in half \ud83d', '\ude00\ud83d']) {
    assert.equal(o200k.count(text), expected(text.toWellFormed()));
  }
});

test('refuses anything but a string', () => {
  for (const value of [undefined, null, 7, ['text'], { length: 1 }, new Uint8Array(1)]) {
    assert.throws(() => o200k.count(value), { name: 'TypeError', message: /o200k\.count takes a string/ });
  }
});

test('counts the whole of a text that outgrows the input buffer', () => {
  for (const unit of ['word ', '你好，世界。', 'ok 😀 ']) {
    for (const times of [3000, 13_107, 40_000, 2]) {
      const text = unit.repeat(times);
      assert.equal(o200k.count(text), expected(text), `${times} × ${unit}`);
    }
  }
});

test('counts a million identical characters, and short text after that', () => {
  assert.equal(o200k.count('a'.repeat(1_000_000)), 125_000);
  assert.equal(o200k.count('hello world'), 2);
});

test('the build with inline WebAssembly counts the same', async () => {
  const inline = await import('../pkg/dist/o200k.js');
  const text = "It's 12345 naïve 日本語 tokens\r\n\t  }";
  assert.equal(inline.o200k.count(text), expected(text));
});

test('the module is at most 1.2 MB gzipped', () => {
  assert.ok(gzipSync(readFileSync(new URL('../pkg/dist/o200k.wasm', import.meta.url))).length <= 1_200_000);
});
