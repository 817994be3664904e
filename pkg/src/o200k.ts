import module from 'wasm:o200k';
import { countInput, initSync, resizeInput } from '../wasm/o200k/o200k.js';
import type { Tokenizer } from './types.js';

const { memory } = initSync({ module });
const encoder = new TextEncoder();
const SMALLEST_INPUT = 1 << 16;
/** A view of the module's input buffer. It becomes empty whenever the module's memory grows. */
let input = new Uint8Array(0);

function reserve(bytes: number): void {
  if (input.length >= bytes) return;
  const capacity = Math.max(SMALLEST_INPUT, Math.ceil(bytes * 1.25));
  const address = resizeInput(capacity);
  input = new Uint8Array(memory.buffer, address, capacity);
}

function count(text: string): number {
  if (typeof text !== 'string') {
    throw new TypeError(`o200k.count takes a string, but was given ${text === null ? 'null' : typeof text}`);
  }
  if (text === '') return 0;
  reserve(text.length);
  const { read, written } = encoder.encodeInto(text, input);
  if (read === text.length) return countInput(written);
  // A UTF-16 unit is at most three bytes.
  reserve(written + 3 * (text.length - read));
  return countInput(encoder.encodeInto(text, input).written);
}

/**
 * Exact counts in o200k, the vocabulary of GPT-4o and later OpenAI models. The spelling of a special token counts as
 * ordinary text, and a lone surrogate as U+FFFD.
 */
export const o200k: Tokenizer = { count, vocabulary: 'o200k' };
