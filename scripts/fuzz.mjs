// Fuzzes one reader with libFuzzer, then runs the corpus again in WebAssembly, where sums overflow at 32 bits.
// Usage, after a build: npm run exec node scripts/fuzz.mjs state|formats|media|log [SECONDS]. It needs a C++ compiler.
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { output, root, run } from './shell.mjs';
import { WASM_TARGET } from './toolchain.mjs';

const COVERAGE = ['level=4', 'inline-8bit-counters', 'pc-table', 'trace-compares'].map((flag) => `-Cllvm-args=-sanitizer-coverage-${flag}`);
const folder = join(root, 'target', 'fuzz');
const [target = '', seconds = '600'] = process.argv.slice(2);

/** @type {(platform: string, flags: string[]) => string} */
function build(platform, flags) {
  const args = ['build', '--quiet', '--release', '--manifest-path', 'tests/fuzz/Cargo.toml', '--target', platform, '--target-dir', folder];
  run('cargo', args, { env: { ...process.env, RUSTFLAGS: flags.join(' ') } });
  return join(folder, platform, 'release', 'fuzz');
}

/** @type {(module: WebAssembly.Module, input: Buffer) => string | undefined} */
function panicIn(module, input) {
  let panic;
  // The boundary's imports are linked in, but never called.
  const imports = new Proxy({}, { get: () => new Proxy({}, { get: () => (/** @type {number} */ at, /** @type {number} */ length) => (panic = view(at, length).toString()) }) });
  /** @type {any} */
  const wasm = new WebAssembly.Instance(module, imports).exports;
  /** @type {(at: number, length: number) => Buffer} */
  const view = (at, length) => Buffer.from(wasm.memory.buffer, at, length);
  const named = Buffer.concat([Buffer.from(target), input]);
  named.copy(view(wasm.reserve(named.length), named.length));
  try {
    wasm.run(target.length);
  } catch (trap) {
    panic ??= String(trap);
  }
  return panic;
}

const { SEEDS } = await import(new URL('../tests/fuzz/seeds.mjs', import.meta.url).href);
if (!Object.hasOwn(SEEDS, target) || !/^[1-9]\d*$/.test(seconds)) {
  console.error(`Usage: fuzz.mjs ${Object.keys(SEEDS).join('|')} [SECONDS]`);
  process.exit(2);
}
const corpus = join(folder, 'corpus', target);
mkdirSync(corpus, { recursive: true });
for (const [index, seed] of (await SEEDS[target]()).entries()) writeFileSync(join(corpus, `seed-${index}`), seed);

const fuzzer = build(output('rustc', ['--print', 'host-tuple']) ?? '', ['-Cpasses=sancov-module', ...COVERAGE]);
const limits = [`-max_total_time=${seconds}`, '-timeout=20', `-max_len=${target === 'media' ? 1024 : 40_000}`];
run(fuzzer, [corpus, ...limits, '-verbosity=0', '-print_final_stats=1', `-artifact_prefix=${corpus}-`], { env: { ...process.env, FUZZ_TARGET: target } });

const module = new WebAssembly.Module(readFileSync(`${build(WASM_TARGET, [])}.wasm`));
const files = readdirSync(corpus).map((name) => join(corpus, name));
const panics = new Map(files.map((file) => [panicIn(module, readFileSync(file)), file]));
panics.delete(undefined);
for (const [panic, file] of panics) console.error(`${file}: ${panic}`);
console.log(`${files.length} inputs ran again in WebAssembly, with ${panics.size} distinct panics.`);
process.exitCode = panics.size > 0 ? 1 : 0;
