// Times the public calls. It runs unchanged in Node, workerd and Chromium.
import { createCompactor } from 'context-compactor';
import { collect, mean, median } from './figures.mjs';

const CEILING = 125_000;
const SECONDS_A_TURN = 10;
const LAST_TURNS = 60;
const ROUNDS = 5;
const LARGEST_BATCH = 128;
const summarize = () => 'Decisions: keep the parser.\nPlan: run the tests again.';

/** The mean milliseconds of `work`, given what `prepare` makes. Batches are long enough for a coarse clock. */
export async function time(work, prepare = () => {}, batchMs = 12) {
  const batch = async (count) => {
    const inputs = [];
    while (inputs.length < count) inputs.push(await prepare());
    const started = performance.now();
    for (const input of inputs) await work(input);
    return performance.now() - started;
  };
  for (let count = 1; ; ) {
    const ms = median([await batch(count), await batch(count), await batch(count)]);
    if (ms >= batchMs || count === LARGEST_BATCH) return ms / count;
    count = Math.min(LARGEST_BATCH, count * Math.ceil((1.5 * batchMs) / Math.max(ms, 0.5)));
  }
}

export const optionsOf = ({ format, model }, more) => ({ format, model, maxTokens: CEILING, summarize, ...more });
export const callOf = ({ system, tools }, turn) => ({ system, tools, now: turn * SECONDS_A_TURN * 1000 });

/** It counts the messages that it is asked for, and costs nothing itself. */
function storeOf(history) {
  const store = { length: history.length, loaded: 0, slice: (from, to) => ((store.loaded += to - from), history.slice(from, to)) };
  return store;
}

/**
 * Sends the turns from `first` on through one kept compactor. Gives the milliseconds of each, with whether it compacted.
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

/** A turn on a kept compactor: the mean of the plain ones among the run's last turns. */
export async function ordinaryTurn(run) {
  const first = Math.max(0, run.turns - LAST_TURNS - 1);
  const plain = new Set((await lastTurns(run, { inStore: true })).filter(({ isPlain }) => isPlain).map(({ turn }) => turn));
  const rounds = [];
  for (let round = 0; round < 5; round++) {
    const { turns } = await keptTurns(run, first);
    rounds.push(mean(turns.filter(({ turn, compacted }) => plain.has(turn) && !compacted).map((turn) => turn.ms)));
  }
  const history = run.histories((first + run.turns) >> 1);
  return { ms: median(rounds), stringifyMs: await time(() => JSON.stringify(history)) };
}

/**
 * Sends a run's last turns, and gives the state before each. A turn is plain if it neither compacts nor looks back for a
 * note, which a store shows by what it is asked for.
 */
export async function lastTurns(run, { inStore }) {
  const compactor = createCompactor(optionsOf(run));
  const probe = createCompactor(optionsOf(run));
  const [turns, first] = [[], Math.max(1, run.turns - LAST_TURNS)];
  // A long run starts earlier, so that its record is as it would be in mid-run.
  for (let turn = Math.max(0, first - 2 * LAST_TURNS); turn < run.turns; turn += turn < first ? Math.min(10, first - turn) : 1) {
    const [history, { state }] = [run.histories(turn), inStore ? probe : compactor];
    const store = storeOf(history);
    const { report, messages } = await probe.compact(store, callOf(run, turn));
    if (!inStore) await compactor.compact(history, callOf(run, turn));
    if (turn >= first) turns.push({ turn, state, loaded: store.loaded, isPlain: !report.compacted && store.loaded <= messages.length + 20 });
  }
  return turns;
}

/**
 * A turn from a newly parsed state and history, making the compactor and taking its state included: the median of the
 * plain ones among the run's last turns, and the mean of them all. `most` spreads fewer over the same turns.
 */
export async function restoredTurns(run, { inStore = false, most = LAST_TURNS } = {}) {
  const all = await lastTurns(run, { inStore });
  const turns = most < LAST_TURNS ? all.filter(({ isPlain }) => isPlain).filter((_, nth, plain) => nth % Math.ceil(plain.length / most) === 0) : all;
  const whole = JSON.parse(JSON.stringify(run.histories(run.turns - 1)));
  const timed = [];
  for (const { turn, state, isPlain, loaded } of turns) {
    const { length } = run.histories(turn);
    const [saved, history] = [JSON.stringify(state), run.format === 'ai-sdk-ui' ? run.histories(turn) : whole.slice(0, length)];
    const work = async (parsed) => {
      const restored = createCompactor(optionsOf(run, { state: parsed }));
      await restored.compact(inStore ? storeOf(history) : history, callOf(run, turn));
      return restored.state;
    };
    timed.push({ ms: await time(work, () => JSON.parse(saved), most < LAST_TURNS ? 8 : 0), isPlain, loaded, stateBytes: saved.length, history });
  }
  const plain = timed.filter(({ isPlain }) => isPlain);
  const middle = (key) => median(plain.map((turn) => turn[key]));
  const stringifyMs = await time(() => JSON.stringify(plain[plain.length >> 1].history));
  return { ms: middle('ms'), stringifyMs, meanMs: mean(timed.map(({ ms }) => ms)), loaded: middle('loaded'), stateBytes: middle('stateBytes') };
}

/** The first turn whose history has this many tokens. */
export function turnReaching(run, wanted) {
  const sizes = createCompactor(optionsOf(run)).sort(run.histories(run.turns - 1));
  let tokens = 0;
  const length = sizes.find((message) => (tokens += message.tokens) >= wanted)?.index;
  return [...Array(run.turns).keys()].find((candidate) => run.histories(candidate).length > length);
}

/** The turn that first compacts a history of 100,000 tokens, on a kept compactor. */
export async function compactingTurn(run, policy = 'auto') {
  const turn = turnReaching(run, 100_000);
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

/** The main kinds of turn, each as `{ ms, stringifyMs }`. */
export async function mainTurns(run) {
  return { kept: await ordinaryTurn(run), restored: await restoredTurns(run, { most: 15 }), stored: await restoredTurns(run, { inStore: true, most: 15 }), compacting: await compactingTurn(run) };
}

/**
 * The same, each time as the median of several rounds after one that warms the code up. `JSON.stringify` alone varies
 * twofold between rounds, with the state of the heap.
 */
export async function steadyTurns(run) {
  await mainTurns(run);
  const rounds = await collect(Array(ROUNDS), () => mainTurns(run));
  const middle = (kind) => rounds[0][kind] && { ms: median(rounds.map((round) => round[kind].ms)), stringifyMs: median(rounds.map((round) => round[kind].stringifyMs)) };
  return Object.fromEntries(Object.keys(rounds[0]).map((kind) => [kind, middle(kind)]));
}
