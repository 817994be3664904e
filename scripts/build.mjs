// Builds `pkg/dist`. Arguments name the WebAssembly modules to compile; the default is all of them.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { constants, zstdCompressSync } from 'node:zlib';
import { build } from 'esbuild';
import { root, run } from './shell.mjs';
import { WASM_TARGET } from './toolchain.mjs';

/** Each module's package entry. */
const MODULES = { engine: 'index', sharing: 'sharing', replay: 'replay', o200k: 'o200k' };
/** The ways of loading a module. Each gets a file of its own. */
const HOSTS = ['inline', 'workerd', 'node'];
/** Entries with no WebAssembly of their own. */
const PLAIN_ENTRIES = Object.keys(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).exports)
  .map((path) => path.slice('./'.length))
  .filter((entry) => entry && entry !== 'package.json' && !(entry in MODULES))
  .concat('cli');
/** For work on the Rust: builds in seconds, and gives a larger, slower module and no type declarations. */
const QUICK = Boolean(process.env.QUICK);
/** Like functions side by side, and none folded into its only caller, compress 1% better. */
const COMPRESSIBLE = ['--one-caller-inline-max-function-size=0', '--reorder-functions-by-name'];
const dist = join(root, 'pkg/dist');

/**
 * @typedef {{ name: string, level: 3 | 's' | 'z', folder: string }} Build
 */

/**
 * How a module is compiled for a host. A page downloads the engine, so there it is made small, and elsewhere fast.
 * Nearly all of the counter is its tables, so its code may as well be fast everywhere.
 * @param {string} name
 * @param {string} host
 * @returns {Build}
 */
function buildOf(name, host) {
  if (name === 'engine' && host === 'inline' && !QUICK) return { name, level: 'z', folder: 'engine-small' };
  return { name, level: name === 'engine' || name === 'o200k' ? 3 : 's', folder: name };
}

/** @param {Build} build */
function compile({ name, level, folder }) {
  const out = join(root, 'pkg/wasm', folder);
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), '.cargo');
  // A folder for each build, or they would overwrite each other and never be up to date.
  run('cargo', ['rustc', '--quiet', '--locked', '--lib', '--crate-type', 'cdylib', '--profile', QUICK ? 'quick' : 'release', '--target', WASM_TARGET,
    '--target-dir', `target/${folder}`, '--no-default-features', '--features', name, '--config', `profile.release.opt-level=${JSON.stringify(level)}`,
    '--config', `target.${WASM_TARGET}.rustflags=[${JSON.stringify(`--remap-path-prefix=${join(cargoHome, 'registry/src')}=`)}]`,
    // For `pkg/src/instance.ts`, which resets it after a trap.
    ...(name === 'o200k' ? [] : ['--', '-C', 'link-arg=--export=__stack_pointer'])]);
  const compiled = join(root, 'target', folder, WASM_TARGET, QUICK ? 'quick' : 'release', 'context_compactor.wasm');
  const digest = createHash('sha256').update(readFileSync(compiled)).update(readFileSync(import.meta.filename)).update(String(Boolean(process.env.PROFILE))).digest('hex');
  const stamp = join(out, 'digest');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  run('wasm-bindgen', [compiled, '--target', 'web', '--omit-default-module-path', '--out-dir', out, '--out-name', name]);
  const wasm = join(out, `${name}_bg.wasm`);
  if (!QUICK) run('wasm-opt', [wasm, '-o', wasm, `-O${level}`, ...(name === 'o200k' ? [] : COMPRESSIBLE), ...(process.env.PROFILE ? ['-g'] : ['--strip-debug', '--strip-producers'])]);
  if (folder === buildOf(name, 'inline').folder) {
    writeFileSync(`${wasm}.zst`, zstdCompressSync(readFileSync(wasm), { params: { [constants.ZSTD_c_compressionLevel]: QUICK ? 1 : 19 }, pledgedSrcSize: statSync(wasm).size }));
  }
  writeFileSync(stamp, digest);
}

/**
 * Resolves `wasm:NAME` to that module, in the form that the host can load.
 * @param {string} host
 * @returns {import('esbuild').Plugin}
 */
const wasmLoader = (host) => ({
  name: 'wasm',
  setup(bundler) {
    bundler.onResolve({ filter: /^wasm:/ }, ({ path }) => {
      const name = path.slice('wasm:'.length);
      const wasm = join(root, 'pkg/wasm', buildOf(name, host).folder, `${name}_bg.wasm`);
      // As base64, code gzips a third worse than it does raw, so it is compressed first. The vocabulary hardly shrinks.
      if (host === 'inline') return name === 'o200k' ? { path: wasm } : { path: name, namespace: 'compressed' };
      copyFileSync(wasm, join(dist, `${name}.wasm`));
      // Workers refuse to compile bytes, and take an imported module instead.
      return host === 'workerd' ? { path: `./${name}.wasm`, external: true } : { path: name, namespace: 'file-read' };
    });
    bundler.onLoad({ filter: /./, namespace: 'compressed' }, ({ path }) => ({
      contents: `/*! Includes fzstd, copyright 2020 Arjun Barrett, under the MIT licence. */
        import { decompress } from './node_modules/fzstd/esm/index.mjs';
        import base64 from './pkg/wasm/${buildOf(path, host).folder}/${path}_bg.wasm.zst';
        export default () => decompress(Uint8Array.fromBase64(base64));`,
      resolveDir: root,
    }));
    bundler.onLoad({ filter: /./, namespace: 'file-read' }, ({ path }) => ({
      contents: `export default process.getBuiltinModule('node:fs').readFileSync(new URL('./${path}.wasm', import.meta.url));`,
    }));
  },
});

/**
 * Resolves `glue:NAME` to that module's bindings, inside a function. As generated they serve one instance for ever.
 * @param {string} host
 * @returns {import('esbuild').Plugin}
 */
const glueLoader = (host) => ({
  name: 'glue',
  setup(bundler) {
    bundler.onResolve({ filter: /^glue:/ }, ({ path }) => ({ path: path.slice('glue:'.length), namespace: 'glue' }));
    bundler.onLoad({ filter: /./, namespace: 'glue' }, async ({ path }) => {
      const stdin = { contents: `export * from './pkg/wasm/${buildOf(path, host).folder}/${path}.js';`, resolveDir: root };
      const inject = host === 'workerd' ? ['pkg/src/workerd-decoder.ts'] : [];
      const { outputFiles } = await build({ absWorkingDir: root, stdin, inject, tsconfigRaw: {}, bundle: true, format: 'iife', globalName: 'bindings', target: 'es2025', write: false });
      return { contents: `export default function glue() { ${outputFiles[0]?.text} return bindings; }` };
    });
  },
});

/**
 * @param {string} entry
 * @param {string} host
 */
const bundle = (entry, host) =>
  build({
    absWorkingDir: root,
    entryPoints: [entry === 'index' && host === 'workerd' ? 'pkg/src/index.workerd.ts' : `pkg/src/${entry}.ts`],
    outfile: join(dist, host === 'inline' ? `${entry}.js` : `${entry}.${host}.js`),
    bundle: true,
    format: 'esm',
    platform: 'neutral',
    target: 'es2025',
    packages: 'external',
    tsconfigRaw: {},
    loader: { '.wasm': 'binary', '.zst': 'base64' },
    plugins: [wasmLoader(host), glueLoader(host)],
  });

const named = process.argv.slice(2);
mkdirSync(dist, { recursive: true });
for (const [name, entry] of Object.entries(MODULES)) {
  if (named.length && !named.includes(name)) continue;
  const builds = new Map(HOSTS.map((host) => buildOf(name, host)).map((one) => [one.folder, one]));
  builds.forEach(compile);
  await Promise.all(HOSTS.map((host) => bundle(entry, host)));
}
await Promise.all(PLAIN_ENTRIES.map((entry) => bundle(entry, 'inline')));
if (!named.length && !QUICK) run('tsc', ['-p', 'pkg']);
