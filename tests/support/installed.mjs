// The package as users get it: packed, then installed in a project outside the checkout.
import { execFile, spawn } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify, stripVTControlCharacters } from 'node:util';
import { root } from '../../scripts/shell.mjs';

function childOptions(options) {
  // Under `npm test` these would point a nested npm at the checkout, and a nested `node` at the test runner.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_config_(local_)?prefix|NODE_TEST_CONTEXT)$/.test(name));
  return { cwd: root, ...options, env: { ...Object.fromEntries(inherited), ...options.env } };
}

/** Runs a command and gives what it printed. A failure's message holds its output. */
export async function exec(command, args, options = {}) {
  try {
    return (await promisify(execFile)(command, args, { maxBuffer: 2 ** 26, ...childOptions(options) })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** Starts a server that ends with the test. Gives the first loopback `url` that it prints, and what it `printed` until then. */
export function startCommand(test, command, args, options = {}) {
  // In a group of its own, so that its children end with it.
  const server = spawn(command, args, { ...childOptions(options), detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  test.after(() => server.exitCode ?? process.kill(-server.pid, 'SIGKILL'));
  return new Promise((resolve, reject) => {
    let printed = '';
    server.on('error', reject).on('exit', () => reject(new Error(`${command} ended:\n${printed}`)));
    server.stderr.on('data', (chunk) => (printed += chunk));
    server.stdout.on('data', (chunk) => {
      printed += stripVTControlCharacters(String(chunk));
      const url = /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(printed)?.[0];
      if (url) resolve({ url, printed });
    });
  });
}

let scratch;

/** A new, empty folder outside the checkout, removed when the process ends. */
export function tempFolder() {
  if (!scratch) {
    scratch = realpathSync(mkdtempSync(join(tmpdir(), 'context-compactor-')));
    process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
  }
  return mkdtempSync(join(scratch, 'project-'));
}

let packed = process.env.CONTEXT_COMPACTOR_TARBALL;

/** The path of the tarball, which the npm scripts pack. A test that is run alone packs the build that is there. */
export async function tarball() {
  packed ??= (async () => {
    const folder = tempFolder();
    const [{ filename }] = JSON.parse(await exec('npm', ['pack', '--json', '--ignore-scripts', '--pack-destination', folder]));
    return join(folder, filename);
  })();
  return packed;
}

/** A new project that holds a copy of each of `fixtures` and has the tarball installed. Gives its folder. */
export async function installedProject(...fixtures) {
  const folder = tempFolder();
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  for (const fixture of fixtures) cpSync(fixture, folder, { recursive: true });
  await exec('npm', ['install', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', await tarball()], { cwd: folder });
  return folder;
}
