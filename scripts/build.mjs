// Builds `pkg/dist`. Arguments name the WebAssembly modules to compile; the default is all of them.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root, run } from './shell.mjs';
import { WASM_TARGET } from './toolchain.mjs';

/** Each module's package entry, and the ways of loading it that get a file of their own. */
const MODULES = {
  engine: { entry: 'index', hosts: ['inline', 'workerd'] },
  replay: { entry: 'replay', hosts: ['inline', 'workerd'] },
  o200k: { entry: 'o200k', hosts: ['inline', 'workerd', 'node'] },
};
/** Entries with no WebAssembly of their own. */
const PLAIN_ENTRIES = ['ai-sdk', 'langchain', 'cli'];
const dist = join(root, 'pkg/dist');

/** @param {string} name */
function compile(name) {
  const out = join(root, 'pkg/wasm', name);
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), '.cargo');
  // A folder for each module, or they would overwrite each other and never be up to date.
  run('cargo', ['rustc', '--quiet', '--locked', '--lib', '--crate-type', 'cdylib', '--release', '--target', WASM_TARGET,
    '--target-dir', `target/${name}`, '--no-default-features', '--features', name,
    '--config', `target.${WASM_TARGET}.rustflags=[${JSON.stringify(`--remap-path-prefix=${join(cargoHome, 'registry/src')}=`)}]`]);
  const compiled = join(root, 'target', name, WASM_TARGET, 'release/context_compactor.wasm');
  const digest = createHash('sha256').update(readFileSync(compiled)).update(readFileSync(import.meta.filename)).digest('hex');
  const stamp = join(out, 'digest');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  run('wasm-bindgen', [compiled, '--target', 'web', '--omit-default-module-path', '--out-dir', out, '--out-name', name]);
  const wasm = join(out, `${name}_bg.wasm`);
  run('wasm-opt', [wasm, '-o', wasm, '-O2', ...(process.env.PROFILE ? ['-g'] : ['--strip-debug', '--strip-producers'])]);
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
      const wasm = join(root, 'pkg/wasm', name, `${name}_bg.wasm`);
      if (host === 'inline') return { path: wasm };
      copyFileSync(wasm, join(dist, `${name}.wasm`));
      // Workers refuse to compile bytes, and take an imported module instead.
      return host === 'workerd' ? { path: `./${name}.wasm`, external: true } : { path: name, namespace: 'file-read' };
    });
    bundler.onLoad({ filter: /./, namespace: 'file-read' }, ({ path }) => ({
      contents: `export default process.getBuiltinModule('node:fs').readFileSync(new URL('./${path}.wasm', import.meta.url));`,
    }));
  },
});

/**
 * @param {string} entry
 * @param {string} host
 */
const bundle = (entry, host) =>
  build({
    absWorkingDir: root,
    entryPoints: [`pkg/src/${entry}.ts`],
    outfile: join(dist, host === 'inline' ? `${entry}.js` : `${entry}.${host}.js`),
    bundle: true,
    format: 'esm',
    platform: 'neutral',
    target: 'es2022',
    packages: 'external',
    tsconfigRaw: {},
    loader: { '.wasm': 'binary' },
    plugins: [wasmLoader(host)],
  });

/** @param {string} entry */
const written = (entry) => existsSync(join(root, `pkg/src/${entry}.ts`));

const named = process.argv.slice(2);
mkdirSync(dist, { recursive: true });
for (const [name, { entry, hosts }] of Object.entries(MODULES)) {
  if (!written(entry) || (named.length && !named.includes(name))) continue;
  compile(name);
  await Promise.all(hosts.map((host) => bundle(entry, host)));
}
await Promise.all(PLAIN_ENTRIES.filter(written).map((entry) => bundle(entry, 'inline')));
if (!named.length) run('tsc', ['-p', 'pkg']);
