// Every npm script starts here, so that each one installs what it needs first.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './shell.mjs';
import { WASM_TARGET, ensureChromium, ensureNode, ensurePackages, ensureRust } from './toolchain.mjs';

const [task = '', ...args] = process.argv.slice(2);

/** @type {(command: string, args: string[]) => void} */
const show = (command, args) => run(command, args, { stdio: 'inherit' });
/** @param {string[]} modules */
const build = (modules = []) => run('node', ['scripts/build.mjs', ...modules]);

/**
 * @param {string[]} patterns
 * @param {number} concurrency
 */
function nodeTests(patterns, concurrency = 2) {
  // Packed once for all the tests, and before them, because some versions of npm rebuild when they pack.
  const { name, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  mkdirSync(join(root, '.tmp'), { recursive: true });
  run('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', '.tmp']);
  process.env.CONTEXT_COMPACTOR_TARBALL = join(root, '.tmp', `${name}-${version}.tgz`);
  show('node', ['--test', `--test-concurrency=${concurrency}`, '--test-timeout=600000', ...patterns]);
}

function lint() {
  for (const crate of ['.', 'tests/fuzz']) show('cargo', ['fmt', '--check', '--manifest-path', `${crate}/Cargo.toml`]);
  for (const target of [[], ['--target', WASM_TARGET]]) {
    show('cargo', ['clippy', '--quiet', '--locked', '--all-targets', '--all-features', ...target, '--', '-D', 'warnings']);
  }
  show('oxlint', ['--deny-warnings']);
  show('tsc', ['-p', '.']);
  // The globals of Workers clash with the DOM's.
  show('tsc', ['-p', 'examples/tsconfig.workers.json']);
}

/** @type {Record<string, () => void>} */
const tasks = {
  build: () => build(args),
  start() {
    build();
    show('vite', ['www', ...args]);
  },
  lint() {
    build();
    lint();
  },
  test() {
    ensureChromium();
    build();
    lint();
    show('cargo', ['test', '--locked', '--all-features']);
    show('cargo', ['test', '--locked', '--lib', '--target', WASM_TARGET]);
    nodeTests(['tests/*.test.mjs', 'tests/!(hosts|real)/**/*.test.mjs']);
  },
  'test:hosts'() {
    ensureChromium();
    build();
    nodeTests(['tests/hosts/*.test.mjs']);
  },
  'test:real'() {
    ensureChromium();
    build();
    run('node', ['tests/real/llama-server.mjs']);
    // A model takes all of a core, so the files take turns.
    nodeTests(args.length > 0 ? args : ['tests/real/*.test.mjs'], 1);
  },
  models: () => show('node', ['scripts/models.mjs', ...args]),
  bench() {
    ensureChromium();
    build();
    show('node', ['bench/speed/main.mjs', ...args]);
  },
  example() {
    build(['engine', 'sharing']);
    show('node', ['scripts/example.mjs', ...args]);
  },
  /** Runs any command with the project's tools on the PATH. */
  exec: () => show(args[0] ?? 'node', args.slice(1)),
};

ensureNode();
ensureRust();
ensurePackages();
tasks[task]?.();
