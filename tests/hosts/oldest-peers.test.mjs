// The adapters from the tarball, beside the oldest version of each peer that their pages name.
import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/shell.mjs';
import { assertRecoveredRun } from '../support/agent-run.mjs';
import { exec, installedProject } from '../support/installed.mjs';

const cwd = await installedProject(join(import.meta.dirname, 'oldest-peers'));
for (const file of ['log.ts', 'langchain.ts']) copyFileSync(join(root, 'examples', file), join(cwd, file));

for (const script of ['stream.ts', 'langchain.ts']) {
  test(`${script} finishes a long task`, (t) => assertRecoveredRun(t, (env) => exec('node', [script], { cwd, env })));
}

test('their types agree with those of the adapters', async () => {
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--allowImportingTsExtensions'];
  assert.equal(await exec('tsc', [...flags, 'stream.ts', 'langchain.ts'], { cwd }), '');
});
