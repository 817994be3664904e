// V8 compiles each function when it is first called, which is most of an isolate's first turn. A Worker may spend a
// second on starting but only 10 ms on a free request, so there a small synthetic run does that at import.
import { WasmCompactor } from './compactor.js';
import { EngineHandle } from './handle.js';
import { HistoryMirror } from './mirror.js';
import { callData, compactorData } from './options.js';
import type { HistoryStore } from './types.js';

const OPTIONS = { format: 'anthropic', model: 'claude-sonnet-4-6' } as const;
const FILE = Array.from({ length: 12 }, (_, line) => `${line + 1}\tconst total${line} = add(total, ${line});`).join('\n');
const SUMMARY = 'Decisions: the total in src/sum.ts was wrong, and the sum is mended.\nPlan: run npm test again.';
const CALLS = [
  { name: 'Read', input: { file_path: 'src/sum.ts' }, result: FILE },
  { name: 'Edit', input: { file_path: 'src/sum.ts', old_string: 'add(total, 3)', new_string: 'add(total, 4)' }, result: 'Done.' },
  { name: 'Edit', input: { file_path: 'src/sum.ts', old_string: 'let unseen = 1;', new_string: 'let unseen = 2;' }, result: 'Done.' },
  { name: 'Grep', input: { pattern: 'total', head_limit: 20 }, result: FILE },
  { name: 'Bash', input: { command: 'cat src/sum.ts | head -20 && npm test' }, result: FILE },
];

function exchange(round: number): object[] {
  const steps = CALLS.flatMap(({ name, input, result }) => [
    { role: 'assistant', content: [{ type: 'text', text: 'Next step.' }, { type: 'tool_use', id: name + round, name, input }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: name + round, content: result }] },
  ]);
  return [...steps, { role: 'assistant', content: 'The sum is mended.' }, { role: 'user', content: 'Which total was wrong?' }];
}

const storeOf = (history: object[]): HistoryStore => ({ length: history.length, slice: (from, to) => history.slice(from, to) });

/** On the engine itself, since a callback is given a timer and a Worker may set none at import. */
function summarizeAtCeiling(history: object[]): void {
  const options = compactorData({ ...OPTIONS, maxTokens: 2000, summarize: () => SUMMARY });
  new EngineHandle(undefined, (Built, state) => new Built(options, undefined, false, state)).use((engine) => {
    engine.begin(callData(undefined));
    new HistoryMirror().sync(history, (from, tape) => engine.read(from, tape));
    engine.step();
    engine.summarized({ text: SUMMARY });
    engine.step();
  });
}

export async function warmUp(): Promise<void> {
  const history = [{ role: 'user', content: 'Mend the sum.' }, ...[0, 1, 2].flatMap(exchange)];
  summarizeAtCeiling(history);
  const first = new WasmCompactor({ ...OPTIONS, keepTurns: 1 });
  await first.compact(storeOf(history), { force: true });
  const longer = [...history, ...exchange(3)];
  const second = new WasmCompactor({ ...OPTIONS, state: first.state });
  await second.compact(storeOf(longer), { system: 'Be brief.' });
  await second.compact(longer);
  second.observe({ input_tokens: 1000 });
}
