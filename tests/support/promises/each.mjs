import { test } from 'node:test';
import { FORMATS } from '../validity.mjs';

/** One test for each value, or for each `[label, value]` entry of an object. */
export function each(values, name, body) {
  const entries = Array.isArray(values) ? values.map((value) => [value, value]) : Object.entries(values);
  for (const [label, value] of entries) test(`${name} (${label})`, () => body(value));
}

export const eachFormat = (name, body) => each(FORMATS, name, body);
export const formatsExcept = (...left) => FORMATS.filter((format) => !left.includes(format));
