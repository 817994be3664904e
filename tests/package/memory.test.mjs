// Local workerd enforces no memory limit, so these tests measure the isolate through its inspector.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { installedProject } from '../support/installed.mjs';
import { listen } from '../support/listen.mjs';
import { startWorker } from '../support/workerd.mjs';

const MB = 1e6;
const HEAP_CAP_MB = 64;
// The cap makes V8 abort if the live heap passes it between two measurements.
process.env.MINIFLARE_WORKERD_V8_FLAGS = `--expose-gc --max-old-space-size=${HEAP_CAP_MB}`;
const project = await installedProject(join(import.meta.dirname, 'memory'));

/** Runs a job of `memory/worker.js` in a new isolate, which stops at each moment to be measured. */
async function measured(t, job) {
  const samples = [];
  const meter = await listen(async (request, response) => {
    const { moment, wasm } = await json(request);
    const { usedSize, embedderHeapUsedSize, backingStorageSize } = await inspector.send('Runtime.getHeapUsage');
    const js = usedSize + embedderHeapUsedSize + backingStorageSize;
    samples.push({ js, wasm });
    t.diagnostic(`${moment}: ${(js / MB).toFixed(1)} MB of JavaScript, ${(wasm / MB).toFixed(1)} MB of WebAssembly`);
    response.end();
  });
  const worker = await startWorker({ main: join(project, 'worker.js'), vars: { METER: meter.url }, inspect: true });
  t.after(() => Promise.all([worker.close(), meter.close()]));
  const inspector = await worker.inspector();
  const response = await worker.fetch(`/${job}`);
  assert.ok(response.ok, await response.clone().text());
  const result = await response.json();
  inspector.close();
  assert.ok(samples.every(({ wasm }) => wasm > 0), 'the WebAssembly memory was found');
  return { samples, result };
}

test('a history of 1M tokens with 30 MB of images compacts within 128 MB', async (t) => {
  const { samples, result } = await measured(t, 'large');
  t.diagnostic(`${result.tokensBefore} tokens became ${result.tokens}`);
  assert.ok(result.tokensBefore > 1_000_000 && result.tokens <= 100_000);
  assert.ok(samples[0].js > 40 * MB, 'the history is in the measurement');
  assert.ok(samples.every(({ js, wasm }) => js + wasm < 128 * MB));
});

test('memory is flat after 10,000 compactors are made and dropped', async (t) => {
  const { samples: [warm, after], result } = await measured(t, 'many');
  assert.equal(result.compacted, 11_000);
  // A leak of 100 bytes for each would show.
  assert.ok(after.js + after.wasm - warm.js - warm.wasm < MB);
});
