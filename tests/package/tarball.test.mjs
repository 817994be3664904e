import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { launchBrowser, serveFolder } from '../support/browser.mjs';
import { FIXTURE, assertChecked, assertPageChecked } from '../support/host-check.mjs';
import { exec, installedProject } from '../support/installed.mjs';
import { startWorker } from '../support/workerd.mjs';

const cwd = await installedProject(FIXTURE);
const installed = join(cwd, 'node_modules/context-compactor');
const manifest = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));

test('the tarball brings no other package and runs no install script', () => {
  assert.deepEqual(readdirSync(join(cwd, 'node_modules')).filter((name) => !name.startsWith('.')), ['context-compactor']);
  assert.deepEqual(Object.keys(manifest.scripts).filter((name) => name.endsWith('install')), []);
  assert.doesNotMatch(readFileSync(join(cwd, 'package-lock.json'), 'utf8'), /hasInstallScript/);
});

test('every file that the manifest names is in the tarball', () => {
  const paths = (value) => (typeof value === 'string' ? value : Object.values(value).flatMap(paths));
  assert.deepEqual(paths([manifest.exports, manifest.bin]).filter((path) => !existsSync(join(installed, path))), []);
});

test('a bare import and the command work on Node', async () => {
  await assertChecked(await exec('node', ['print.js'], { cwd }));
  assert.match(await exec(join(cwd, 'node_modules/.bin/context-compactor'), ['--help'], { cwd }), /^Usage: context-compactor replay/);
});

test('CommonJS can require it', async () => {
  await assertChecked(await exec('node', ['-e', "require('./check.js').check().then((result) => console.log(JSON.stringify(result)))"], { cwd }));
});

test('a bare import works in workerd, through wrangler', async (t) => {
  const worker = await startWorker({ main: join(cwd, 'worker.js') });
  t.after(() => worker.close());
  await assertChecked(await (await worker.fetch('/')).text());
});

test('a plain module script works in Chromium', async (t) => {
  const [browser, server] = [await launchBrowser(), await serveFolder(cwd)];
  t.after(() => Promise.all([browser.close(), server.close()]));
  await assertPageChecked(browser, `${server.url}/plain.html`);
});
