import { syntheticRun } from '../../../bench/speed/workload.mjs';

const TURNS = 120;
/** Characters of one to four bytes, and a byte order mark, which a decoder may take for its own. */
const FACT = 'aé茶🍵\ufeff'.repeat(600);

/** Every tenth turn of a synthetic run, each from the state of the one before, as plain JSON. */
export async function outcomes({ createCompactor }, format) {
  const run = syntheticRun(format, TURNS);
  const seen = [];
  for (let turn = 0; turn < TURNS; turn += 10) {
    const prompts = [];
    const summarize = ({ prompt }) => prompts.push(prompt) && 'Goal: keep the parser.\nPlan: run the tests again.';
    const compactor = createCompactor({ format, model: run.model, maxTokens: 24_000, summarize, state: seen.at(-1)?.state });
    if (turn === 0) compactor.remember(FACT);
    const result = await compactor.compact(run.histories(turn), { now: turn * 10_000 });
    seen.push(JSON.parse(JSON.stringify({ result, prompts, state: compactor.state, metrics: compactor.metrics() })));
  }
  return seen;
}
