// The package as users get it: packed, then installed in a project outside the checkout.
import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from '../../scripts/shell.mjs';

/** Runs a command and gives what it printed. A failure's message holds its output. */
export async function exec(command, args, options = {}) {
  // Under `npm test` these would point a nested npm at the checkout, and a nested `node` at the test runner.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_config_(local_)?prefix|NODE_TEST_CONTEXT)$/.test(name));
  try {
    const env = { ...Object.fromEntries(inherited), ...options.env };
    return (await promisify(execFile)(command, args, { cwd: root, maxBuffer: 2 ** 26, ...options, env })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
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
