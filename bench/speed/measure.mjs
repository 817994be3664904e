// Times the public calls. It runs unchanged in Node, workerd and Chromium.
import { createCompactor } from 'context-compactor';

const CEILING = 125_000;
const SECONDS_A_TURN = 10;
const summarize = () => 'Decisions: keep the parser.\nPlan: run the tests again.';
export const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** The mean milliseconds of `work`, given what `prepare` makes. Batches are long enough for a coarse clock. */
export async function time(work, prepare = () => {}, batchMs = 12) {
  const batch = async (count) => {
    const inputs = [];
    while (inputs.length < count) inputs.push(await prepare());
    const started = performance.now();
    for (const input of inputs) await work(input);
    return performance.now() - started;
  };
  let count = 1;
  while ((await batch(count)) < batchMs && count < 128) count *= 2;
  return median([await batch(count), await batch(count), await batch(count)]) / count;
}

const optionsOf = ({ format, model }, more) => ({ format, model, maxTokens: CEILING, summarize, ...more });
const callOf = ({ system, tools }, turn) => ({ system, tools, now: turn * SECONDS_A_TURN * 1000 });

/**
 * Sends the turns from `first` on through one kept compactor. Gives the milliseconds of each, and of `JSON.stringify`
 * on its history, with whether it compacted.
 * @param {import('./workload.mjs').Run} run
 */
export async function keptTurns(run, first = 0, more = {}) {
  const compactor = createCompactor(optionsOf(run, more));
  const turns = [];
  await compactor.compact(run.histories(first), callOf(run, first));
  for (let turn = first + 1; turn < run.turns; turn++) {
    const [history, call] = [run.histories(turn), callOf(run, turn)];
    const started = performance.now();
    const { report } = await compactor.compact(history, call);
    turns.push({ turn, ms: performance.now() - started, compacted: report.compacted, tokensBefore: report.tokensBefore });
  }
  return { compactor, turns };
}

/** An ordinary turn on a kept compactor, as a multiple of `JSON.stringify(history)`: the mean over the run's last turns. */
export async function ordinaryTurn(run) {
  const first = Math.max(0, run.turns - 41);
  const rounds = [];
  for (let round = 0; round < (run.turns > 1000 ? 2 : 9); round++) {
    const { turns } = await keptTurns(run, first);
    rounds.push(mean(turns.filter((turn) => !turn.compacted).map((turn) => turn.ms)));
  }
  const history = run.histories((first + run.turns) >> 1);
  return { ms: median(rounds), stringifyMs: await time(() => JSON.stringify(history)) };
}

/** The same from stored state and a newly parsed history, making the compactor and taking its state included. */
export async function restoredTurn(run) {
  const last = run.turns - 1;
  for (let back = 1; ; back++) {
    const turn = last - back + 1;
    const { compactor } = await keptTurns({ ...run, turns: turn }, Math.max(0, turn - 8));
    const [state, json] = [JSON.stringify(compactor.state), JSON.stringify(run.histories(turn))];
    const work = async ({ history, saved }) => {
      const restored = createCompactor(optionsOf(run, { state: saved }));
      return [(await restored.compact(history, callOf(run, turn))).report, restored.state];
    };
    const parse = () => ({ history: JSON.parse(json), saved: JSON.parse(state) });
    if ((await work(parse()))[0].compacted) continue;
    return { ms: await time(work, parse), stringifyMs: await time(({ history }) => JSON.stringify(history), parse) };
  }
}

/** The turn that first compacts a history of 100,000 tokens, on a kept compactor. */
export async function compactingTurn(run, policy = 'auto') {
  const sizes = createCompactor(optionsOf(run)).sort(run.histories(run.turns - 1));
  let tokens = 0;
  const length = sizes.find((message) => (tokens += message.tokens) >= 100_000)?.index;
  const turn = [...Array(run.turns).keys()].find((candidate) => run.histories(candidate).length > length);
  if (turn === undefined) return undefined;
  const [before, history] = [run.histories(turn - 1), run.histories(turn)];
  const prepare = async () => {
    // With free storage and a threshold out of reach, nothing is due until it is forced.
    const model = { name: run.model, contextWindow: 1e6, prices: { input: 3, output: 15, cacheRead: 0, cacheWrite: 3 } };
    const compactor = createCompactor(optionsOf(run, { policy, model, maxTokens: 400_000, threshold: 400_000, stride: policy === 'sliding-window' ? 1e6 : undefined }));
    if ((await compactor.compact(before, callOf(run, turn))).report.compacted) throw new Error('It compacted too early to be timed.');
    return compactor;
  };
  const work = (compactor) => compactor.compact(history, { ...callOf(run, turn), force: true });
  return { ms: await time(work, prepare, 25), stringifyMs: await time(() => JSON.stringify(history)) };
}

/** Milliseconds for every other public call. */
export async function otherCalls(run) {
  const last = run.turns - 1;
  const { compactor } = await keptTurns(run, Math.max(0, last - 3));
  const [history, state] = [run.histories(last), compactor.state];
  const fresh = () => createCompactor(optionsOf(run, { state }));
  const { report } = await compactor.compact(history, { ...callOf(run, last), force: true });
  const usage = { input_tokens: report.tokens };
  return {
    create: await time(fresh),
    'first compact': await time(() => createCompactor(optionsOf(run)).compact(history, callOf(run, last))),
    observe: await time((restored) => restored.observe(usage), fresh),
    sort: await time(() => compactor.sort(history)),
    remember: await time((restored) => restored.remember('The ledger closes on the 25th.'), fresh),
    'recall ref': await time(() => compactor.recall(history, report.removed[0].ref)),
    'recall text': await time(() => compactor.recall(history, 'text that is nowhere')),
    runTool: await time(() => compactor.runTool('recall_context', { query: report.removed[0].ref }, history)),
    tools: await time(() => compactor.tools),
    metrics: await time(() => compactor.metrics()),
    state: await time(() => compactor.state),
  };
}

/** The three turns that have a target, each as `{ ms, stringifyMs }`. */
export async function mainTurns(run) {
  return { kept: await ordinaryTurn(run), restored: await restoredTurn(run), compacting: await compactingTurn(run) };
}
