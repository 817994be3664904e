// Compares the bill and the blind steps of this library with those of other libraries, on a folder of transcripts.
// The method is in docs/replay.md.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { knownModels, readTranscripts } from 'context-compactor/replay';
import { Comparison } from './compare/comparison.mjs';
import { PEERS } from './compare/peers.mjs';

const USAGE = `Usage: node bench/compare.mjs FOLDER [--model NAME] [--ceiling TOKENS] [--options JSON] [--only REGEX] [--peers REGEX] [--json]
  --model    Whose prices and cache lifetime apply. Default: claude-sonnet-4-6
  --ceiling  Default: 100000
  --options  For createCompactor, such as '{"retention":0.75}'
  --only     Picks files by name, and --peers picks peers`;

/** @param {string} message */
function refuse(message) {
  console.error(`${message}\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  const text = (fallback) => ({ type: 'string', default: fallback });
  const flags = { model: text('claude-sonnet-4-6'), ceiling: text('100000'), options: text('{}'), only: text(''), peers: text(''), json: { type: 'boolean' } };
  const { values, positionals: [folder] } = parseArgs({ options: flags, allowPositionals: true });
  if (!folder) throw new Error('Give a FOLDER.');
  const model = knownModels().find(({ name }) => name === values.model);
  if (!model) throw new Error(`The model "${values.model}" is not one of knownModels().`);
  if (!/^[1-9]\d*$/.test(values.ceiling)) throw new Error('--ceiling must be a whole number.');
  const [only, wantedPeers] = [new RegExp(values.only), new RegExp(values.peers, 'i')];
  const files = readdirSync(folder, { recursive: true }).filter((name) => /\.(jsonl?|traj)$/.test(name) && only.test(name));
  const peers = Object.fromEntries(Object.entries(PEERS).filter(([name]) => wantedPeers.test(name)));
  return { paths: files.sort().map((name) => join(folder, name)), json: values.json, setup: { model, ceiling: Number(values.ceiling), options: JSON.parse(values.options), peers } };
}

/** @param {string} path */
function transcriptsIn(path) {
  try {
    return readTranscripts(readFileSync(path));
  } catch (error) {
    console.error(`Left out: ${path}: ${error.message}`);
    return [];
  }
}

/** @param {ReturnType<Comparison['result']>} result */
function print({ model, ceiling, runs, steps, rows, fewer, cheaper }) {
  const figure = (number) => (number === null ? null : Number(number.toFixed(2)));
  const row = ({ name, bill, share, worst, blind, over }) => [name, { 'bill, $': figure(bill), 'of none': figure(share), worst: figure(worst), 'blind %': figure((100 * blind) / steps), over }];
  console.log(`${runs} runs, ${steps} steps, priced as ${model}, under a ceiling of ${ceiling} tokens`);
  console.table(Object.fromEntries(rows.map(row)));
  const times = (ratio) => (ratio === null ? rows[1].blind === 0 ? 'we had no blind step' : 'no peer is as cheap' : `${ratio.toFixed(2)} times`);
  console.log(`Against the best peer setting, or mix of two:\n  fewer blind steps at our bill: ${times(fewer)}\n  cheaper at our blind steps: ${times(cheaper)}`);
}

let given;
try {
  given = readArguments();
} catch (error) {
  refuse(error.message);
}
const comparison = new Comparison(given.setup);
for (const [index, path] of given.paths.entries()) {
  console.error(`${index + 1} of ${given.paths.length}: ${path}`);
  for (const transcript of transcriptsIn(path)) await comparison.add(transcript);
}
const result = comparison.result();
if (result.steps === 0) refuse('The folder holds no transcript with a reply.');
if (given.json) console.log(JSON.stringify(result));
else print(result);
