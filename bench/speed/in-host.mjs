// A Worker, which a page can call as well. It times the transcript that is posted to it, or else the synthetic run.
import { steadyTurns } from './measure.mjs';
import { recordedRun, syntheticRun } from './workload.mjs';

export default {
  async fetch(request) {
    const run = request?.method === 'POST' ? recordedRun(await request.json()) : syntheticRun('anthropic', 300);
    return Response.json(await steadyTurns(run));
  },
};
