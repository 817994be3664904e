// The engine is compiled twice, and workerd decodes its text in pieces. None of that may change a result.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { bundled } from '../../bench/speed/hosts.mjs';
import * as small from '../../pkg/dist/index.js';
import * as fast from '../../pkg/dist/index.node.js';
import { FORMATS } from '../support/validity.mjs';
import { startWorker } from '../support/workerd.mjs';
import { outcomes } from './builds/outcomes.js';

for (const format of FORMATS) {
  test(`the bundle and the .wasm file give the same requests and states (${format})`, async () => {
    const expected = await outcomes(fast, format);
    assert.ok(expected.filter(({ result }) => result.report.compacted).length > 2);
    assert.deepEqual(await outcomes(small, format), expected);
  });
}

test('workerd gives the same, with characters of every width across the ends of its pieces', async (t) => {
  const worker = await startWorker({ main: join(import.meta.dirname, 'builds/worker.js') });
  t.after(() => worker.close());
  const expected = await outcomes(fast, 'anthropic');
  assert.ok(expected.at(-1).result.report.record.text.split('🍵').length > 500);
  assert.deepEqual(await (await worker.fetch('/')).json(), expected);
});

test('the main entry adds at most 405 KB to a page, gzipped', async () => {
  const { length } = gzipSync(await bundled("export * from 'context-compactor'"));
  assert.ok(length <= 405_000, `${length} bytes`);
});
