import { wasmBytes } from './wasm-memories.js';
import { createCompactor } from 'context-compactor';

const SUMMARY = 'Goal: review every file. Synthetic summary: the files were read in order, nothing was changed, and the rest are still to read.';
/** The start of a PNG of 1,024 by 768 pixels. */
const PNG_HEADER = 'iVBORw0KGgoAAAANSUhEUgAABAAAAAMACAYAAAAA';

/** Parsing makes flat strings that share nothing, as a stored history has. */
const parsed = (value) => JSON.parse(JSON.stringify(value));

function syntheticRun({ turns, lines, images = 0, seed = 0 }) {
  const history = [{ role: 'user', content: `Review every file of project ${seed}.` }];
  for (let turn = 0; turn < turns; turn++) {
    const id = `call_${turn}`;
    const text = Array.from({ length: lines }, (_, line) => `const total_${turn}_${line} = computeInvoice(order, ${seed + line * 31}); // rounded to cents`).join('\n');
    const content = [{ type: 'text', text }];
    if (images > 0 && turn % (turns / images) === 0) {
      content.push({ type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG_HEADER + String(turn).padStart(4, 'A').repeat(333_334) } });
    }
    history.push(
      parsed({ role: 'assistant', content: [{ type: 'text', text: `File ${turn} is next, as the last one rounds correctly.` }, { type: 'tool_use', id, name: 'read', input: { path: `src/file_${turn}.js` } }] }),
      parsed({ role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content }] }),
    );
  }
  return history;
}

const jobs = {
  /** Thirty images of 1 MB each, which is 40 MB of base64. */
  async large(measure) {
    const history = syntheticRun({ turns: 600, lines: 90, images: 30 });
    gc();
    await measure('history');
    const summarize = () => measure('summarize').then(() => SUMMARY);
    const compactor = createCompactor({ format: 'anthropic', model: 'claude-sonnet-4-6', maxTokens: 100_000, summarize });
    const { report } = await compactor.compact(history);
    await measure('compacted');
    return { tokensBefore: report.tokensBefore, tokens: report.tokens, messages: history.length };
  },

  /** In one request, where no finalizer gets to run. */
  async many(measure) {
    let compacted = 0;
    for (let seed = 1; seed <= 11_000; seed++) {
      const compactor = createCompactor({ format: 'anthropic', model: 'claude-sonnet-4-6', summarize: async () => SUMMARY });
      compacted += (await compactor.compact(syntheticRun({ turns: 6, lines: 8, seed }), { force: true })).report.compacted;
      if (seed !== 1_000 && seed !== 11_000) continue;
      gc();
      await measure(`after ${seed}`);
    }
    return { compacted };
  },
};

export default {
  async fetch(request, { METER }) {
    const measure = (moment) => fetch(METER, { method: 'POST', body: JSON.stringify({ moment, wasm: wasmBytes() }) });
    return Response.json(await jobs[new URL(request.url).pathname.slice(1)](measure));
  },
};
