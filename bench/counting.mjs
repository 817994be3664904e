// Measures `o200k` beside gpt-tokenizer. Usage: node bench/counting.mjs FOLDER_OF_TRANSCRIPTS
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

/** @typedef {{ work: string, measured: string, target: string }} Row */
/** @typedef {{ specifier: string, counter: string }} Contender `counter` is source text that may use `loaded`. */

/** @type {Contender} */
const OURS = { specifier: 'context-compactor/o200k', counter: '(text) => loaded.o200k.count(text)' };
/** @type {Contender} */
const PEER = {
  specifier: 'gpt-tokenizer/encoding/o200k_base',
  counter: '((options) => (text) => loaded.countTokens(text, options))({ disallowedSpecial: new Set() })',
};
const root = join(import.meta.dirname, '..');

const TEXT_KEYS = new Set(['system', 'content', 'text', 'thinking', 'arguments', 'input', 'output', 'value', 'error']);
const ARGUMENT_KEYS = new Set(['input', 'args']);

/**
 * What a model reads of a message in any format. Tool-call arguments count as JSON text.
 * @param {unknown} value
 * @returns {string[]}
 */
export function textsOf(value, key = '') {
  if (typeof value === 'string') return value && TEXT_KEYS.has(key) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => textsOf(item, key));
  if (!value || typeof value !== 'object') return [];
  if (ARGUMENT_KEYS.has(key)) return [JSON.stringify(value)];
  return Object.entries(value).flatMap(([name, item]) => textsOf(item, name));
}

/**
 * @param {string} folder
 * @returns {{ name: string, system?: unknown, tools?: unknown, messages: unknown[], calls?: { upTo: number }[] }[]}
 */
export const readTranscripts = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => ({ ...JSON.parse(readFileSync(join(folder, name), 'utf8')), name }));

/**
 * Imports a counter in a new process, so that its caches are empty, and counts each text once.
 * @param {Contender} contender
 * @param {string} textsJson
 * @returns {{ importMs: number, countMs: number, tokens: number }}
 */
function timeInNewProcess({ specifier, counter }, textsJson) {
  const script = `
    const texts = JSON.parse(process.getBuiltinModule('node:fs').readFileSync(0, 'utf8'));
    const started = performance.now();
    const loaded = await import('${specifier}');
    const count = ${counter};
    const imported = performance.now();
    let tokens = 0;
    for (const text of texts) tokens += count(text);
    const countMs = performance.now() - imported;
    console.log(JSON.stringify({ importMs: imported - started, countMs, tokens }));`;
  const args = ['--input-type=module', '--eval', script];
  return JSON.parse(execFileSync(process.execPath, args, { cwd: root, input: textsJson, encoding: 'utf8' }));
}

/**
 * The median time of each counter. They take turns, so that a busy machine slows both alike.
 * @param {string[]} texts
 * @param {number} rounds
 * @param {(timing: ReturnType<typeof timeInNewProcess>) => number} elapsed
 */
function race(texts, rounds, elapsed) {
  const textsJson = JSON.stringify(texts);
  const runs = Array.from({ length: rounds }, () => ({
    ours: timeInNewProcess(OURS, textsJson),
    peer: timeInNewProcess(PEER, textsJson),
  }));
  /** @param {'ours' | 'peer'} side */
  const median = (side) => runs.map((run) => elapsed(run[side])).sort((a, b) => a - b)[rounds >> 1];
  return { ours: median('ours'), peer: median('peer') };
}

/**
 * @param {string[]} texts
 * @returns {Promise<Row[]>}
 */
export async function countingRows(texts) {
  const distinct = [...new Set(texts)];
  const megabytes = distinct.reduce((sum, text) => sum + Buffer.byteLength(text), 0) / 1e6;
  const bulk = race(distinct, 5, ({ countMs }) => countMs);
  const cold = race(['How many tokens are in this sentence?'], 9, ({ importMs, countMs }) => importMs + countMs);
  const gzipped = gzipSync(readFileSync(join(root, 'pkg/dist/o200k.wasm'))).length;
  /** @param {number} ms */
  const speed = (ms) => `${((megabytes / ms) * 1000).toFixed(0)} MB/s`;
  return [
    {
      work: `o200k.count on ${megabytes.toFixed(1)} MB, each string seen once`,
      measured: `${(bulk.peer / bulk.ours).toFixed(1)} times gpt-tokenizer (${speed(bulk.ours)} and ${speed(bulk.peer)})`,
      target: '8 times or more',
    },
    {
      work: 'o200k import plus first count',
      measured: `${(cold.peer / cold.ours).toFixed(1)} times sooner than gpt-tokenizer (${cold.ours.toFixed(1)} ms and ${cold.peer.toFixed(0)} ms)`,
      target: '8 times or more',
    },
    { work: 'o200k as wasm, gzipped', measured: `${(gzipped / 1e6).toFixed(2)} MB`, target: 'at most 1.2 MB' },
  ];
}

if (process.argv[1] === import.meta.filename) {
  const folder = process.argv[2];
  if (!folder) throw new Error('Usage: node bench/counting.mjs FOLDER_OF_TRANSCRIPTS');
  const texts = readTranscripts(folder).flatMap(({ system, messages }) => textsOf({ system, messages }));
  console.table(await countingRows(texts));
}
