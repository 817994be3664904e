import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/shell.mjs';
import { exec, installedProject, tempFolder } from '../support/installed.mjs';

test("the README's example runs from the tarball, and compacts", async () => {
  const [, code] = /^```js\n([^]*?)^```/m.exec(readFileSync(join(root, 'README.md'), 'utf8'));
  const project = tempFolder();
  writeFileSync(join(project, 'example.mjs'), code);
  const printed = await exec('node', ['example.mjs'], { cwd: await installedProject(project) });
  const [, sent, held] = /sends (\d+) of (\d+) messages/.exec(printed);
  assert.ok(Number(sent) < Number(held) / 2);
});
