// Turns on code that has never run: each in a new process, or a new isolate of workerd.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { createCompactor } from 'context-compactor';
import { startWorker } from '../../tests/support/workerd.mjs';
import { collect, median } from './figures.mjs';
import { callOf, lastTurns, optionsOf, turnReaching } from './measure.mjs';

const FIRST_CALL_TOKENS = 116_000;

function inNewProcess(code, input) {
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', code], { cwd: import.meta.dirname, input }));
}

async function inNewIsolate(body) {
  const worker = await startWorker({ main: join(import.meta.dirname, 'first-turn.mjs') });
  try {
    return await (await worker.fetch('/', { method: 'POST', body })).json();
  } finally {
    await worker.close();
  }
}

const FIRST_TURN = `import { readFileSync } from 'node:fs';
  import { firstTurn } from './first-turn.mjs';
  console.log(JSON.stringify(await firstTurn(JSON.parse(readFileSync(0, 'utf8')))));`;

const HOSTS = {
  Node: { samples: 5, run: (body) => inNewProcess(FIRST_TURN, body) },
  workerd: { samples: 3, run: inNewIsolate },
};

/** For each host, `{ ms, stringifyMs }` of three turns: from state, from state and a store, and compacting with no state. */
export async function coldTurns(run) {
  async function fromState(inStore) {
    const { turn, state } = (await lastTurns(run, { inStore })).findLast(({ isPlain }) => isPlain);
    return { options: optionsOf(run, { state }), history: run.histories(turn), call: callOf(run, turn), inStore };
  }
  const turn = turnReaching(run, FIRST_CALL_TOKENS);
  const compacting = { options: optionsOf(run), history: run.histories(turn), call: callOf(run, turn) };
  assert.ok((await createCompactor(compacting.options).compact(compacting.history, compacting.call)).report.compacted);
  const bodies = [await fromState(false), await fromState(true), compacting].map((body) => JSON.stringify(body));
  return collect(Object.entries(HOSTS), async ([host, { samples, run: measure }]) => {
    const [restored, stored, first] = await collect(bodies, async (body) => {
      const turns = await collect(Array(samples), () => measure(body));
      return { ms: median(turns.map(({ ms }) => ms)), stringifyMs: median(turns.map(({ stringifyMs }) => stringifyMs)) };
    });
    return { host, restored, stored, compacting: first };
  });
}

/** Milliseconds in a new process until a file of `pkg/dist` is imported, and until it has made a compactor. */
export function importTimes(file) {
  const code = `const started = performance.now();
    const { createCompactor } = await import('../../pkg/dist/${file}');
    const imported = performance.now() - started;
    createCompactor({ format: 'anthropic', maxTokens: 100000 });
    console.log(JSON.stringify({ imported, ready: performance.now() - started }));`;
  const samples = Array.from({ length: 7 }, () => inNewProcess(code));
  return { imported: median(samples.map(({ imported }) => imported)), ready: median(samples.map(({ ready }) => ready)) };
}
