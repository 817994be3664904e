// A Worker, which a page can call as well. It times the transcript that is posted to it, or else the synthetic run.
import { mainTurns } from './measure.mjs';
import { recordedRun, syntheticRun } from './workload.mjs';

export default {
  async fetch(request) {
    const run = request?.method === 'POST' ? recordedRun(await request.json()) : syntheticRun('anthropic', 300);
    // The first round only warms the code up.
    await mainTurns(run);
    return Response.json(await mainTurns(run));
  },
};
