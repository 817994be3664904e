// The tarball under each bundler and runtime, with no configuration. Each page also starts a Web Worker.
import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import * as esbuild from 'esbuild';
import { launchBrowser, serveFolder } from '../support/browser.mjs';
import { FIXTURE, assertChecked, assertPageChecked, runtimeEnv } from '../support/host-check.mjs';
import { exec, installedProject, startCommand, tarball, tempFolder } from '../support/installed.mjs';
import { startVite } from '../support/vite.mjs';

// Vite's development server sets NODE_ENV for this whole process.
const PRODUCTION = { NODE_ENV: 'production', NEXT_TELEMETRY_DISABLED: '1' };

const cwd = await installedProject(FIXTURE, join(import.meta.dirname, 'project'));
const bin = (name) => join(cwd, 'node_modules/.bin', name);
const browser = await launchBrowser();
after(() => browser.close());

async function assertSiteChecked(t, folder, headers) {
  const server = await serveFolder(folder, headers);
  t.after(() => server.close());
  await assertPageChecked(browser, server.url);
}

function siteFolder() {
  const folder = tempFolder();
  copyFileSync(join(cwd, 'index.html'), join(folder, 'index.html'));
  return folder;
}

async function esbuildSite() {
  const outdir = siteFolder();
  await esbuild.build({ absWorkingDir: cwd, entryPoints: ['main.js', 'web-worker.js'], bundle: true, minify: true, format: 'esm', outdir });
  return outdir;
}

test('Vite in development', async (t) => {
  const server = await startVite(cwd);
  t.after(() => server.close());
  await assertPageChecked(browser, server.url);
});

test('Vite in production', async (t) => {
  await exec('vite', ['build'], { cwd, env: PRODUCTION });
  await assertSiteChecked(t, join(cwd, 'dist'));
});

test('webpack', async (t) => {
  const path = siteFolder();
  const webpack = promisify(createRequire(join(cwd, 'package.json'))('webpack'));
  const stats = await webpack({ mode: 'production', context: cwd, entry: './main.js', output: { path, publicPath: '/' } });
  assert.deepEqual(stats.compilation.errors, []);
  await assertSiteChecked(t, path);
});

test('esbuild for the browser', async (t) => assertSiteChecked(t, await esbuildSite()));

test('esbuild for Node, run away from node_modules', async () => {
  const outfile = join(tempFolder(), 'bundle.mjs');
  await esbuild.build({ absWorkingDir: cwd, entryPoints: ['print.js'], bundle: true, platform: 'node', format: 'esm', outfile });
  await assertChecked(await exec('node', [outfile]));
});

test("a strict Content-Security-Policy needs 'wasm-unsafe-eval' and nothing more", async (t) => {
  const site = await esbuildSite();
  await assertSiteChecked(t, site, { 'content-security-policy': "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'" });
  await assert.rejects(assertSiteChecked(t, site, { 'content-security-policy': "default-src 'none'; script-src 'self'" }), /WebAssembly/);
});

test('a Next.js production build: server component, client component and route', async (t) => {
  await exec(bin('next'), ['build', 'next'], { cwd, env: PRODUCTION });
  const { url } = await startCommand(t, bin('next'), ['start', 'next', '--hostname', '127.0.0.1', '--port', '0'], { cwd, env: PRODUCTION });
  await assertPageChecked(browser, url);
  await assertChecked(await (await fetch(`${url}/api`, { method: 'POST' })).text());
});

for (const [name, version, command] of [['deno', '2', ['deno', 'run', '--no-prompt']], ['bun', '1', ['bun']]]) {
  test(`${name} ${version}`, async (t) => {
    const env = runtimeEnv(t, name, version);
    if (env) await assertChecked(await exec(command[0], [...command.slice(1), 'print.js'], { cwd, env }));
  });
}

test('publint', async () => {
  assert.match(await exec(bin('publint'), ['--strict', await tarball()], { cwd }), /All good/);
});

test('Are the Types Wrong', async () => {
  // The package is ESM only, which is all that this rule says.
  assert.match(await exec(bin('attw'), [await tarball(), '--ignore-rules', 'cjs-resolves-to-esm', '--no-definitely-typed'], { cwd }), /No problems found/);
});
