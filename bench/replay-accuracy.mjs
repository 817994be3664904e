// Compares the cache reads that a replay with no compaction works out with those that the provider billed.
// A transcript is any file that `readTranscript` reads and that has recorded usage.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readTranscript, replay } from 'context-compactor/replay';

const TOLERANCE = 0.05;
const TARGET = 0.9;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const percent = (share) => `${share > 0 ? '+' : ''}${(100 * share).toFixed(1)}%`;

/** The recorded and the replayed cache reads of each call that has both. */
function cacheReads(transcript) {
  // Only the total is given, since a replay would otherwise copy the real cache's misses.
  const sizeOnly = (call) => ({ ...call, input: call.input == null ? null : call.input + (call.cacheRead ?? 0) + (call.cacheWrite ?? 0), cacheRead: null, cacheWrite: null });
  const [{ turns }] = replay({ ...transcript, calls: transcript.calls.map(sizeOnly) }, { policies: [], maxTokens: 1e9 }).runs;
  const recorded = new Map(transcript.calls.map((call) => [call.upTo, call.compactions ? null : call.cacheRead]));
  return turns.map((turn) => ({ recorded: recorded.get(turn.upTo), replayed: turn.cachedTokens })).filter((call) => call.recorded != null);
}

/** A marked request to Claude always reads or writes the cache, so a call with neither was not reported in full. */
function hasUsableFigures({ model, calls = [] }) {
  const isClaude = /claude/i.test(model);
  const isReported = (call) => call.input != null && call.cacheRead != null && (!isClaude || call.cacheRead > 0 || call.cacheWrite > 0);
  return Boolean(model) && calls.some((call) => call.cacheRead > 0) && calls.filter(isReported).length >= 0.9 * calls.length;
}

function compare(name, transcript) {
  if (!hasUsableFigures(transcript)) return { name, skipped: true };
  const { model, calls } = transcript;
  const errorOf = (reads) => sum(reads.map((call) => call.replayed)) / sum(reads.map((call) => call.recorded)) - 1;
  const reads = cacheReads(transcript);
  const sizeless = cacheReads({ ...transcript, calls: calls.map((call) => ({ ...call, input: null })) });
  return { name, model, calls: reads.length, error: errorOf(reads), errorWithoutSizes: errorOf(sizeless) };
}

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('Usage: node bench/replay-accuracy.mjs FOLDER');
  process.exit(2);
}
const names = readdirSync(folder).filter((name) => /\.jsonl?$/.test(name)).sort();
const all = names.map((name) => compare(name, readTranscript(readFileSync(join(folder, name), 'utf8'))));
const runs = all.filter((run) => !run.skipped);
const row = ({ name, model, calls, error, errorWithoutSizes }) => [name, { model, calls, error: percent(error), 'without sizes': percent(errorWithoutSizes) }];
console.table(Object.fromEntries(runs.map(row)));
console.log(`No usable cache figures: ${all.filter((run) => run.skipped).map((run) => run.name).join(', ') || 'none'}`);

const judged = runs.filter((run) => /claude|gpt/i.test(run.model));
const close = judged.filter((run) => Math.abs(run.error) <= TOLERANCE);
console.log(`Claude and GPT runs within ${100 * TOLERANCE}%: ${close.length} of ${judged.length}`);
process.exitCode = judged.length > 0 && close.length >= TARGET * judged.length ? 0 : 1;
