// The speed and size figures of docs/benchmarks.md, as Markdown tables.
// Usage: npm run bench -- [FOLDER_OF_TRANSCRIPTS]. Without one, all input is synthetic. ONLY=cold,peers picks tables.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { FORMATS } from '../../tests/support/validity.mjs';
import { countingRows, readTranscripts, textsOf } from '../counting.mjs';
import { coldTurns, importTimes } from './cold.mjs';
import { collect, milliseconds, print } from './figures.mjs';
import { bundled, inChromium, inWorkerd } from './hosts.mjs';
import { compactingTurn, mainTurns, otherCalls, restoredTurns, steadyTurns, time } from './measure.mjs';
import { peerRows } from './peers.mjs';
import { SHAPES } from './shapes.mjs';
import { recordedRun, syntheticRun } from './workload.mjs';

const USUAL_TURNS = 300;
const MOST_RECORDED = 8;
const transcripts = process.argv[2] ? readTranscripts(process.argv[2]) : [];
const usual = syntheticRun('anthropic', USUAL_TURNS);

const ratio = ({ ms, stringifyMs }) => ms / stringifyMs;
const times = (factor) => `${factor < 10 ? factor.toPrecision(2) : factor.toFixed(0)}×`;
const timing = (turn) => (turn ? `${times(ratio(turn))} (${milliseconds(turn.ms)} ms)` : '');
const timings = ({ kept, restored, stored, compacting }) => ({
  ...(kept && { Kept: timing(kept) }),
  'From state': timing(restored),
  'From state and a store': timing(stored),
  Compacting: timing(compacting),
});

const TABLES = {
  async warm() {
    const hosts = { Node: () => steadyTurns(usual), workerd: inWorkerd, Chromium: inChromium };
    const rows = await collect(Object.entries(hosts), async ([host, measure]) => ({ Run: `Synthetic, ${host}`, ...timings(await measure()) }));
    const long = transcripts.filter((transcript) => recordedRun(transcript).turns >= 100);
    const picked = long.filter((_, nth) => nth % Math.ceil(long.length / MOST_RECORDED) === 0);
    for (const [host, measure] of Object.entries({ Node: (transcript) => steadyTurns(recordedRun(transcript)), workerd: inWorkerd })) {
      const measured = await collect(picked, (transcript) => measure(transcript));
      const middle = (key) => measured.map((all) => all[key]).filter(Boolean).sort((a, b) => ratio(a) - ratio(b)).find((_, nth, all) => nth === all.length >> 1);
      if (measured.length) rows.push({ Run: `Median of ${measured.length} recorded, ${host}`, ...timings(Object.fromEntries(['kept', 'restored', 'stored', 'compacting'].map((key) => [key, middle(key)]))) });
    }
    print('A turn on warm code, as a multiple of JSON.stringify(history)', rows);
    const policies = ['sliding-window', 'threshold', 'structured', 'auto'];
    print('Compacting 100,000 tokens', await collect(policies, async (Policy) => ({ Policy, Time: timing(await compactingTurn(usual, Policy)) })));
  },

  async cold() {
    print('The first turn of a process or an isolate', (await coldTurns(usual)).map((turns) => ({ Host: turns.host, ...timings(turns) })));
    const entries = Object.entries({ 'With a `.wasm` file': 'index.node.js', 'The browser bundle': 'index.js' });
    print('Importing, in Node', entries.map(([Entry, file]) => {
      const { imported, ready } = importTimes(file);
      return { Entry, 'Import, ms': milliseconds(imported), 'With the first compactor, ms': milliseconds(ready) };
    }));
  },

  async length() {
    const row = async (turns) => {
      const run = syntheticRun('anthropic', turns);
      const [array, store] = [await restoredTurns(run, { most: turns > 1000 ? 3 : undefined }), await restoredTurns(run, { inStore: true })];
      return {
        Turns: turns.toLocaleString('en'),
        'Array, ms': milliseconds(array.ms),
        'Store, ms': milliseconds(store.ms),
        'Store, mean of all turns, ms': milliseconds(store.meanMs),
        'Messages loaded': store.loaded,
        'State, KB': (store.stateBytes / 1000).toFixed(0),
      };
    };
    print('A turn from state, by the length of the run', await collect([10, USUAL_TURNS, 1000, 10_000], row));
  },

  async peers() {
    print(`Beside other libraries: a whole run of ${USUAL_TURNS} turns`, await peerRows(syntheticRun('openai-chat', USUAL_TURNS)));
  },

  async shapes() {
    print('Four times the size', await collect(Object.entries(SHAPES), async ([Shape, make]) => {
      const [small, large] = [await time(make(2000)), await time(make(8000))];
      return { Shape, '2,000, ms': milliseconds(small), '8,000, ms': milliseconds(large), Growth: times(large / small) };
    }));
  },

  async size() {
    const messages = transcripts.length ? transcripts.map(({ system, messages }) => ({ system, messages })) : syntheticRun('anthropic', 3000).histories(2999);
    const size = (bytes) => `${(gzipSync(bytes).length / 1000).toFixed(0)} KB`;
    print('Counting and size', [
      ...(await countingRows(textsOf(messages))).map(({ work, measured }) => ({ Work: work, Measured: measured })),
      { Work: 'main entry, bundled for a browser and gzipped', Measured: size(await bundled("export * from 'context-compactor'")) },
      { Work: 'main entry as wasm, gzipped', Measured: size(readFileSync(join(import.meta.dirname, '../../pkg/dist/engine.wasm'))) },
    ]);
  },

  async calls() {
    print(`Every other call at ${USUAL_TURNS} turns, in milliseconds`, await collect(FORMATS, async (Format) => {
      const calls = Object.entries(await otherCalls(syntheticRun(Format, USUAL_TURNS)));
      return { Format, ...Object.fromEntries(calls.map(([call, ms]) => [call, milliseconds(ms)])) };
    }));
  },
};

// V8 optimises a function only once it has run for a while.
await mainTurns(usual);
for (const name of process.env.ONLY?.split(',') ?? Object.keys(TABLES)) await TABLES[name]();
