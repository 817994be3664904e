// A long synthetic conversation through the Durable Object example, in workerd with a capped heap.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Random } from '../../support/conversations/random.mjs';
import { send } from '../../support/durable-chat.mjs';
import { startProvider } from '../../support/provider.mjs';
import { SUMMARY, isCallback } from '../../support/provider/synthetic-model.mjs';
import { startWorker } from '../../support/workerd.mjs';

const HEAP_CAP_MB = 64;
const MAX_TOKENS = 100_000;
const ANSWER_CHARACTERS = 20_500;
const TURNS_A_PUT = 50;
const WORDS = 'harbour ledger crate morning signal timber invoice orchard ferry window pallet granite lantern meadow copper valley'.split(' ');

const question = (turn) => `Write up the report for day ${turn}.`;

function answer(turn) {
  const random = new Random(turn);
  let text = `Day ${turn}.`;
  while (text.length < ANSWER_CHARACTERS) text += ` The ${random.pick(WORDS)} by the ${random.pick(WORDS)} held ${random.int(2, 900)} of the ${random.pick(WORDS)}.`;
  return text;
}

/** All but the last `sent` of the turns are put straight into SQLite, so the first send finds a long history and no state. */
export async function longConversation({ turns, sent }) {
  // V8 aborts if the live heap passes the cap.
  process.env.MINIFLARE_WORKERD_V8_FLAGS = `--max-old-space-size=${HEAP_CAP_MB}`;
  let [turn, summaries] = [0, 0];
  const provider = await startProvider({ reply: (request) => ({ text: isCallback(request) ? (summaries++, SUMMARY) : answer(turn) }) });
  const worker = await startWorker({ config: join(import.meta.dirname, 'wrangler.jsonc'), vars: { ...provider.env, MAX_TOKENS: String(MAX_TOKENS) } });
  try {
    for (const earlier = []; turn < turns - sent; turn++) {
      earlier.push({ role: 'user', content: question(turn) }, { role: 'assistant', content: answer(turn) });
      if (earlier.length === 2 * TURNS_A_PUT || turn === turns - sent - 1) assert.ok((await worker.fetch('/', { method: 'PUT', body: JSON.stringify(earlier.splice(0)) })).ok);
    }
    const milliseconds = [];
    for (; turn < turns; turn++) {
      const started = performance.now();
      assert.equal(await send(worker, 'long', question(turn)), answer(turn));
      milliseconds.push(performance.now() - started);
      assert.ok(provider.requests.splice(0).at(-1).tokens <= MAX_TOKENS);
    }
    assert.deepEqual(provider.refused, []);
    return { ...(await (await worker.fetch('/sizes')).json()), milliseconds, summaries };
  } finally {
    await Promise.all([worker.close(), provider.close()]);
  }
}
