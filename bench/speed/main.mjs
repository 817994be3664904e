// Every speed and size target, and the time of every public call.
// Usage: npm run bench -- [FOLDER_OF_TRANSCRIPTS]. Without one, all input is synthetic.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { FORMATS } from '../../tests/support/validity.mjs';
import { countingRows, readTranscripts, textsOf } from '../counting.mjs';
import { bundled, inChromium, inWorkerd } from './hosts.mjs';
import { compactingTurn, mainTurns, median, otherCalls } from './measure.mjs';
import { peerRows } from './peers.mjs';
import { recordedRun, syntheticRun } from './workload.mjs';

const SIZES = [10, 300, 10_000];
const USUAL_TURNS = 300;
const transcripts = process.argv[2] ? readTranscripts(process.argv[2]) : [];

const milliseconds = (ms) => (ms < 10 ? ms.toPrecision(2) : ms.toFixed(0));
const ratio = ({ ms, stringifyMs }) => ms / stringifyMs;
const timing = (turn) => (turn ? `${milliseconds(turn.ms)} ms, ${ratio(turn).toFixed(2)}×` : '');
const timings = ({ kept, restored, compacting }) => ({ 'Kept (0.5×)': timing(kept), 'From state (3×)': timing(restored), 'Compacting (10×)': timing(compacting) });

function print(title, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  const columns = Object.keys(rows[0]);
  console.log([`\n## ${title}\n`, line(columns), line(columns.map(() => '---')), ...rows.map((row) => line(Object.values(row)))].join('\n'));
}

async function collect(items, measure) {
  const rows = [];
  for (const item of items) rows.push(await measure(item));
  return rows;
}

// V8 optimises a function only once it has run for a while.
const usual = syntheticRun('anthropic', USUAL_TURNS);
await mainTurns(usual);

const hosts = { Node: () => mainTurns(usual), workerd: inWorkerd, Chromium: inChromium };
print(`A turn at ${USUAL_TURNS} turns, as a multiple of JSON.stringify(history)`, await collect(Object.entries(hosts), async ([Host, measure]) => ({ Host, ...timings(await measure()) })));

if (transcripts.length) {
  const runs = transcripts.map(recordedRun).filter((run) => run.turns >= 100);
  const measured = await collect(runs, mainTurns);
  const row = ([Turn, key]) => {
    const turns = measured.map((all) => all[key]).filter(Boolean);
    const ratios = turns.map(ratio);
    return { Turn, Runs: turns.length, 'Median ms': milliseconds(median(turns.map(({ ms }) => ms))), Median: `${median(ratios).toFixed(2)}×`, Worst: `${Math.max(...ratios).toFixed(2)}×` };
  };
  print('The same on recorded runs of 100 turns or more, in Node', [['Kept', 'kept'], ['From state', 'restored'], ['Compacting', 'compacting']].map(row));
}

const policies = ['sliding-window', 'threshold', 'structured', 'auto'];
print('Compacting 100,000 tokens', await collect(policies, async (Policy) => ({ Policy, Time: timing(await compactingTurn(usual, Policy)) })));
print(`Beside other libraries: a whole run of ${USUAL_TURNS} turns`, await peerRows(syntheticRun('openai-chat', USUAL_TURNS)));

const messages = transcripts.length ? transcripts.map(({ system, messages }) => ({ system, messages })) : syntheticRun('anthropic', 3000).histories(2999);
const size = (bytes) => `${(gzipSync(bytes).length / 1000).toFixed(0)} KB`;
print('Counting and size', [
  ...(await countingRows(textsOf(messages))),
  { work: 'main entry, bundled for a browser and gzipped', measured: size(await bundled("export * from 'context-compactor'")), target: 'at most 250 KB' },
  { work: 'main entry as wasm, gzipped', measured: size(readFileSync(join(import.meta.dirname, '../../pkg/dist/engine.wasm'))), target: '' },
]);

for (const turns of SIZES) {
  const measure = async (Format) => {
    const run = syntheticRun(Format, turns);
    const others = Object.entries(await otherCalls(run)).map(([call, ms]) => [call, milliseconds(ms)]);
    return { Format, ...timings(await mainTurns(run)), ...Object.fromEntries(others) };
  };
  print(`Every call at ${turns.toLocaleString('en')} turns, in milliseconds`, await collect(FORMATS, measure));
}
