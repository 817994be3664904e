// A Worker may not compile WebAssembly, so a fresh instance has to come from the imported module.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { installedProject } from '../support/installed.mjs';
import { startWorker } from '../support/workerd.mjs';

process.env.MINIFLARE_WORKERD_V8_FLAGS = '--wasm-max-mem-pages=200';

test('in workerd, compactors go on after the module runs out of memory', async (t) => {
  const project = await installedProject(join(import.meta.dirname, 'traps'));
  const worker = await startWorker({ main: join(project, 'worker.js') });
  t.after(() => worker.close());
  for (let request = 0; request < 3; request++) {
    assert.deepEqual(await (await worker.fetch('/')).json(), { code: 'internal', facts: [['This is desk 0.'], ['This is desk 1.']] });
  }
});
