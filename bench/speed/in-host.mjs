// A Worker, which a page can call as well.
import { mainTurns } from './measure.mjs';
import { syntheticRun } from './workload.mjs';

export default {
  async fetch() {
    const run = syntheticRun('anthropic', 300);
    // The first round only warms the code up.
    await mainTurns(run);
    return Response.json(await mainTurns(run));
  },
};
