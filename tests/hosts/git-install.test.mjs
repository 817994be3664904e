import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { root } from '../../scripts/shell.mjs';
import { FIXTURE, assertChecked } from '../support/host-check.mjs';
import { exec, tempFolder } from '../support/installed.mjs';

/** A repository with one commit of the working tree, so that uncommitted changes are tested too. */
async function snapshot() {
  const repository = tempFolder();
  const git = (...args) => exec('git', ['--git-dir', repository, '--work-tree', root, ...args]);
  await exec('git', ['init', '--bare', repository]);
  await git('add', '--all');
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '--no-gpg-sign', '--no-verify', '--message', 'Snapshot');
  return repository;
}

test('an install from a git URL builds the package and a bare import works', async () => {
  const cwd = tempFolder();
  cpSync(FIXTURE, cwd, { recursive: true });
  writeFileSync(join(cwd, 'package.json'), '{ "private": true, "type": "module" }');
  await exec('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', `git+${pathToFileURL(await snapshot())}`], { cwd });
  await assertChecked(await exec('node', ['print.js'], { cwd }));
});
