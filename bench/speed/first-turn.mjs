// The first call of a process or an isolate. It is a Worker, which takes the turn as its request's body.
import { createCompactor } from 'context-compactor';

const summarize = () => 'Decisions: keep the parser.\nPlan: run the tests again.';

export async function firstTurn({ options, history, call, inStore }) {
  const given = inStore ? { length: history.length, slice: (from, to) => history.slice(from, to) } : history;
  const started = performance.now();
  const compactor = createCompactor({ ...options, summarize });
  const { report } = await compactor.compact(given, call);
  const { version } = compactor.state;
  const ms = performance.now() - started;
  const rounds = 20;
  for (let round = 0; round < rounds; round++) JSON.stringify(history);
  return { ms, stringifyMs: (performance.now() - started - ms) / rounds, compacted: report.compacted, version };
}

export default { fetch: async (request) => Response.json(await firstTurn(await request.json())) };
