import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';

const PAGES_A_MEGABYTE = 16;

/** Runs `body` in a process whose WebAssembly memories cannot grow past `megabytes`. It closes over nothing. */
export function withWasmLimit(megabytes, body, argument) {
  const source = `import assert from 'node:assert/strict'; import { createCompactor } from 'context-compactor'; await (${body})(${JSON.stringify(argument)});`;
  const flags = [`--wasm-max-mem-pages=${megabytes * PAGES_A_MEGABYTE}`, '--input-type=module', '--eval', source];
  const { status, stderr } = spawnSync(process.execPath, flags, { encoding: 'utf8', cwd: import.meta.dirname });
  assert.equal(status, 0, stderr.slice(-2000));
}
