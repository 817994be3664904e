// Each input is about 4 MB as JSON. The module's memory is capped, so a call that needs more fails.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { withWasmLimit } from './support/in-child.mjs';
import { each } from './support/promises/each.mjs';

const CAPS_MB = { text: 14, rows: 16, numbers: 16, pairs: 20, keys: 24, 'one key': 14 };

each(Object.keys(CAPS_MB), 'a large result is read in a small multiple of its size', (shape) =>
  withWasmLimit(CAPS_MB[shape], async (shape) => {
    const rows = () => Array.from({ length: 250_000 }, (_, at) => ({ x: at % 500, y: at % 7 }));
    const response = {
      text: () => ({ body: JSON.stringify(rows()) }),
      rows: () => ({ rows: rows() }),
      numbers: () => ({ samples: Array.from({ length: 2e6 }, (_, at) => at % 10) }),
      pairs: () => ({ points: Array.from({ length: 660_000 }, (_, at) => [at % 10, 1]) }),
      keys: () => Object.fromEntries(Array.from({ length: 300_000 }, (_, at) => [`id_${at}`, 1])),
      'one key': () => ({ ['key '.repeat(1e6)]: 1 }),
    }[shape]();
    const history = [
      { role: 'user', parts: [{ text: 'Chart it.' }] },
      { role: 'model', parts: [{ functionCall: { name: 'query', args: {} } }] },
      { role: 'user', parts: [{ functionResponse: { name: 'query', response } }] },
    ];
    const { report } = await createCompactor({ format: 'gemini', maxTokens: 50_000 }).compact(history);
    assert.ok(report.tokensBefore > 500_000 && report.tokens <= 50_000);
  }, shape));

test('keys count toward the limit on text', async () => {
  const row = { ['k'.repeat(1e6)]: 1 };
  const history = [{ role: 'user', parts: [{ functionResponse: { name: 'query', response: { rows: Array(5000).fill(row) } } }] }];
  await assert.rejects(createCompactor({ format: 'gemini', maxTokens: 4000 }).compact(history), { code: 'too_large' });
});

test('lengths and numbers on both sides of one byte cross unchanged', () => {
  for (const size of [0, 40, 41, 254, 255, 256, 70_000]) {
    const args = {
      fields: Object.fromEntries(Array.from({ length: Math.min(size, 300) }, (_, at) => [`f${at}`, at])),
      list: Array(Math.min(size, 300)).fill(size),
      numbers: [-1, 0.5, 2 ** 32 - 1, 2 ** 32],
      text: '語'.repeat(size),
    };
    const seen = [];
    const tokenizer = { count: (text) => seen.push(text) };
    createCompactor({ format: 'gemini', maxTokens: 4000, tokenizer }).sort([{ role: 'model', parts: [{ functionCall: { name: 'echo', args } }] }]);
    assert.deepEqual(JSON.parse(seen.find((text) => text.startsWith('{'))), args);
  }
});
