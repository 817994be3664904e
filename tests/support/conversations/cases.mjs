// The random cases of the property test. One in five is work in a simulated world, and the rest are conversations that go wrong.
import { Job } from '../world/job.mjs';
import { Scenario } from './scenario.mjs';

/** Runs the case and returns its session. A failure's message gives the seed and the settings. */
export async function runCase(seed) {
  const scenario = seed % 5 === 4 ? new Job(seed) : new Scenario(seed);
  try {
    await scenario.run();
    return scenario.session;
  } catch (cause) {
    const { session, store } = scenario;
    const { format, model, policy, maxTokens } = session.options;
    const where = `SEED=${seed} (${format}, ${model}, ${policy}, ${maxTokens} tokens, ${store}, request ${session.reports.length + 1})`;
    throw Object.assign(new Error(`${where}: ${cause.message}`, { cause }), { session });
  }
}
