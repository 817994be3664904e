import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

test("the official SDKs' messages, system prompts and tools go in and come out under strict tsc with no cast", () => {
  const { status, stdout, stderr } = spawnSync(process.execPath, [path('../node_modules/typescript/bin/tsc'), '-p', path('types')], { encoding: 'utf8' });
  assert.equal(status, 0, stdout + stderr);
});
