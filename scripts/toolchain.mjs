// Puts the tools that the project needs on the PATH. What is installed is used if it serves;
// the rest goes into the user's cache folder, where every clone finds it.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { output, root, run } from './shell.mjs';

export const WASM_TARGET = 'wasm32-unknown-unknown';
export const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'context-compactor');

const manifest = readFileSync(join(root, 'Cargo.toml'), 'utf8');
/** The oldest versions that serve. */
const RUST = /rust-version = "(.+)"/.exec(manifest)?.[1] ?? '';
const NODE = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).engines.node.slice('>='.length);

/** @param {string} folder */
function prependPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}

/** @param {string} command */
const has = (command) => output(command, ['--version']) !== undefined;

/**
 * Puts a conda-forge environment on the PATH, creating it if need be. False if that needs a missing micromamba.
 * @param {string} name
 * @param {string[]} packages
 * @returns {boolean}
 */
export function useConda(name, packages) {
  const prefix = join(cache, name);
  // The history is written last, so an install that was interrupted is made again.
  if (!statSync(join(prefix, 'conda-meta/history'), { throwIfNoEntry: false })?.size) {
    if (!has('micromamba')) return false;
    run('micromamba', ['create', '-q', '-y', '-p', prefix, '-c', 'conda-forge', ...packages]);
  }
  prependPath(join(prefix, 'bin'));
  return true;
}

/** @param {string} message */
function stop(message) {
  console.error(message);
  process.exit(1);
}

/** @type {(version: string | undefined, oldest: string) => boolean} */
const isAtLeast = (version, oldest) => (version ?? '').localeCompare(oldest, 'en', { numeric: true }) >= 0;

/** @param {string[]} args */
function rustup(args) {
  if (!has('rustup')) stop(`Rust ${RUST} with its ${WASM_TARGET} target is needed to build. Install rustup (https://rustup.rs), then run this again.`);
  run('rustup', args);
}

export function ensureRust() {
  if (!isAtLeast(output('rustc', ['--version'])?.split(' ')[1], RUST)) {
    rustup(['toolchain', 'install', RUST, '--profile', 'minimal', '-c', 'clippy,rustfmt']);
    process.env.RUSTUP_TOOLCHAIN = RUST;
  }
  if (!existsSync(output('rustc', ['--print', 'target-libdir', '--target', WASM_TARGET]) ?? '')) rustup(['target', 'add', WASM_TARGET]);
  const version = /wasm-bindgen = "=(.+)"/.exec(manifest)?.[1] ?? '';
  const prefix = join(cache, `wasm-bindgen-${version}`);
  prependPath(join(prefix, 'bin'));
  if (output('wasm-bindgen', ['--version']) === `wasm-bindgen ${version}`) return;
  console.error('Building wasm-bindgen. This takes a few minutes, once.');
  run('cargo', ['install', 'wasm-bindgen-cli', '--version', version, '--locked', '--root', prefix]);
}

export function ensureNode() {
  if (isAtLeast(process.versions.node, NODE) || useConda(`nodejs-${NODE}`, [`nodejs=${NODE}`])) return;
  stop(`Node ${NODE} or newer is needed. Install it, or micromamba, then run this again.`);
}

export function ensurePackages() {
  const installed = statSync(join(root, 'node_modules/.package-lock.json'), { throwIfNoEntry: false });
  if (!installed || installed.mtimeMs < statSync(join(root, 'package-lock.json')).mtimeMs) {
    run('npm', ['ci', '--ignore-scripts', '--include=dev']);
  }
  prependPath(join(root, 'node_modules/.bin'));
}

/** Sets `CHROMIUM` to the browser that tests and benchmarks drive. */
export function ensureChromium() {
  const find = () =>
    ['chromium', 'chromium-browser', 'google-chrome', '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome']
      .map((name) => output('which', [name]))
      .find(Boolean);
  if (!process.env.CHROMIUM && !find() && process.getuid?.() === 0 && has('apt-get')) {
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-qq', '-y', 'chromium']);
  }
  if (!process.env.CHROMIUM && !find()) {
    run('playwright-core', ['install', 'chromium']);
    process.env.CHROMIUM = output('node', ['-p', 'require("playwright-core").chromium.executablePath()']);
  }
  process.env.CHROMIUM ??= find();
}
