// How close `report.tokens` comes to the usage that a provider then reported, once earlier usage has been observed.
// Usage: node bench/observe-accuracy.mjs FOLDER_OF_TRANSCRIPTS
import { createCompactor } from 'context-compactor';
import { readTranscripts } from './counting.mjs';

const TOLERANCE = 0.03;
/** Their logs leave out thinking that was billed. */
const INCOMPLETE = /opus-4-[78]/;

/** The relative error of each request that follows an observed one. */
async function errors({ format, model, system, tools, messages, calls }) {
  const compactor = createCompactor({ format, model: { name: model, contextWindow: 1e8 }, policy: 'threshold', threshold: 1e8 });
  const found = [];
  for (const { upTo, input, cacheRead, cacheWrite } of calls.filter((call) => call.input != null)) {
    const { report } = await compactor.compact(messages.slice(0, upTo), { system, tools });
    const billed = input + (cacheRead ?? 0) + (cacheWrite ?? 0);
    if (billed > 0) found.push(report.tokens / billed - 1);
    compactor.observe({ prompt_tokens: billed });
  }
  return found.slice(1);
}

const providers = new Map();
for (const transcript of readTranscripts(process.argv[2]).filter(({ calls, model }) => calls && !INCOMPLETE.test(model))) {
  const found = await errors(transcript);
  const provider = /claude|gpt|gemini/.exec(transcript.model)?.[0] ?? transcript.model;
  providers.set(provider, [...(providers.get(provider) ?? []), ...found]);
  console.error(`${transcript.name}: ${found.filter((error) => Math.abs(error) <= TOLERANCE).length} of ${found.length}`);
}
const row = ([provider, found]) => ({ provider, calls: found.length, 'within 3%': `${((100 * found.filter((error) => Math.abs(error) <= TOLERANCE).length) / found.length).toFixed(1)}%` });
console.table([...providers].map(row));
