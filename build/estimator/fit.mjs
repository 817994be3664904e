// Fits `src/base/estimate/table.bin`, and prints its cross-validated accuracy.
// Usage: node build/estimator/fit.mjs TRANSCRIPTS TEXTS [HELD_OUT_TEXTS]; each is a folder.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTranscripts, textsOf } from '../../bench/counting.mjs';
import { COMMON_BLOCKS, RUNS, TRIPLES, UNIT, WEIGHTS, charOfRunSlot, exactCount, featuresOf, tableOf } from './model.mjs';
import { below, syntheticTexts } from './synthetic.mjs';

/** @typedef {ReturnType<typeof featuresOf> & { tokens: number }} Sample */
/** @typedef {{ name: string, samples: Sample[] }} Group */

const FOLDS = 4;
const EPOCHS = 60;
const BATCH = 64;
/** Other text is aimed this far over its true count, because an undercount can overflow the window. */
const HEADROOM = 1.04;
/** How much an overcount of other text matters, where an error on a transcript matters 1. */
const OVERCOUNT_WEIGHT = 0.08;
/** Pulls the hashed weights to zero and the others to their start, so that unseen text gets a cautious figure. */
const SHRINKAGE = 0.008;

/** @type {(text: string) => Sample} */
const sampleOf = (text) => ({ ...featuresOf(text), tokens: exactCount(text) });
/** Cuts after a line, or else before a space, so that few tokens are split. @type {(text: string) => Sample[]} */
const samplesOf = (text) => (text.match(/[^]{1,600}$|[^]{100,600}\n|[^]{100,600}(?= )|[^]{1,600}/gu) ?? []).map(sampleOf);
/** @type {(folder: string) => [string, string][]} */
const readTexts = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
/** @type {(named: [string, string]) => Group} */
const groupOf = ([name, text]) => ({ name, samples: samplesOf(text) });

/** @type {(weights: Float64Array, sample: Sample) => number} */
function predict(weights, { entries, fixed }) {
  let tokens = fixed;
  for (let i = 0; i < entries.length; i++) tokens += weights[entries[i]];
  return tokens;
}

/** @type {(weights: Float64Array, samples: Sample[]) => number} */
const ratio = (weights, samples) =>
  samples.reduce((sum, sample) => sum + predict(weights, sample), 0) / samples.reduce((sum, { tokens }) => sum + tokens, 0);

const floors = Float64Array.from({ length: WEIGHTS }, (_, entry) => {
  if (entry < TRIPLES) return 0;
  if (entry < RUNS) return -0.75;
  // Digits are charged by the group.
  if (charOfRunSlot(entry - RUNS) === '0') return 0;
  return Math.ceil((exactCount(charOfRunSlot(entry - RUNS).repeat(1024)) / 1024) * UNIT) / UNIT;
});
const start = floors.map((floor, entry) => (entry >= RUNS ? floor : entry >= COMMON_BLOCKS ? 0.6 : entry < TRIPLES ? 0.4 : 0));

/**
 * Least squares by Adam. A group of other text that is undercounted weighs more in the next epoch.
 * @param {Group[]} transcripts
 * @param {Group[]} others
 */
function fit(transcripts, others) {
  const weights = start.slice();
  const [gradient, momentum, variance] = [0, 0, 0].map(() => new Float64Array(WEIGHTS));
  const urgency = others.map(() => 0.3);
  const samples = [
    ...transcripts.flatMap((group) => group.samples.map((sample) => ({ sample, other: -1 }))),
    ...others.flatMap((group, other) => group.samples.map((sample) => ({ sample, other }))),
  ];
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    const rate = 0.006 * (1 - epoch / EPOCHS) ** 2;
    for (let seen = 0; seen < samples.length; seen += BATCH) {
      for (let i = 0; i < BATCH; i++) {
        const { sample, other } = samples[below(samples.length)];
        const error = predict(weights, sample) - sample.tokens * (other < 0 ? 1 : HEADROOM);
        const importance = other < 0 ? 1 : error < 0 ? urgency[other] : OVERCOUNT_WEIGHT;
        const step = (importance * error) / (sample.tokens + 30);
        for (let at = 0; at < sample.entries.length; at++) gradient[sample.entries[at]] += step;
      }
      for (let entry = 0; entry < WEIGHTS; entry++) {
        const slope = gradient[entry] + SHRINKAGE * (weights[entry] - start[entry]);
        momentum[entry] += 0.1 * (slope - momentum[entry]);
        variance[entry] += 0.01 * (slope * slope - variance[entry]);
        const moved = weights[entry] - (rate * momentum[entry]) / (Math.sqrt(variance[entry]) + 0.01);
        weights[entry] = Math.min(127 / UNIT, Math.max(floors[entry], moved));
      }
      gradient.fill(0);
    }
    others.forEach((group, other) => {
      urgency[other] = Math.min(20, Math.max(0.05, urgency[other] * (ratio(weights, group.samples) < 1 ? 1.25 : 0.9)));
    });
  }
  return weights.map((weight) => Math.round(weight * UNIT) / UNIT);
}

/**
 * Estimate over true count, for each request that the transcript made.
 * @param {Float64Array} weights
 * @param {ReturnType<typeof readTranscripts>[number]} transcript
 */
function requestRatios(weights, { system, tools, messages, calls }) {
  const preamble = [...textsOf({ system }), ...(tools ? [JSON.stringify(tools)] : [])];
  let [estimated, exact] = [0, 0];
  const ratios = [preamble, ...messages.map((message) => textsOf(message))].map((texts) => {
    for (const sample of texts.map(sampleOf)) {
      estimated += Math.max(1, sample.certain, Math.round(predict(weights, sample)));
      exact += sample.tokens;
    }
    return estimated / exact;
  });
  return (calls?.length ? calls.map(({ upTo }) => ratios[upTo]) : ratios).filter(Number.isFinite);
}

/** @type {(title: string, ratios: number[]) => void} */
function printSpread(title, ratios) {
  const sorted = ratios.toSorted((a, b) => a - b);
  const spread = [0, 0.05, 0.5, 0.95, 1].map((share) => `p${share * 100} ${sorted[Math.round(share * (sorted.length - 1))].toFixed(3)}`);
  const close = ratios.filter((value) => Math.abs(value - 1) <= 0.05).length;
  console.log(`${title}: ${close} of ${ratios.length} within 5%; ${spread.join(', ')}`);
}

/** @type {(title: string, weights: Float64Array, groups: Group[]) => void} */
function printGroups(title, weights, groups) {
  const rows = groups.map(({ name, samples }) => ({ name, value: ratio(weights, samples) })).sort((a, b) => a.value - b.value);
  printSpread(title, rows.map(({ value }) => value));
  console.log(rows.map(({ name, value }) => `${name} ${value.toFixed(2)}`).join(', '));
}

const [transcriptFolder, textFolder, heldOutFolder] = process.argv.slice(2);
if (!textFolder) throw new Error('Usage: node build/estimator/fit.mjs TRANSCRIPTS TEXTS [HELD_OUT_TEXTS]');
const transcripts = readTranscripts(transcriptFolder);
const transcriptGroups = transcripts.map(({ name, system, tools, messages }) => ({
  name,
  samples: [...new Set(textsOf({ system, messages, text: JSON.stringify(tools) }))].flatMap(samplesOf),
}));
const others = [...readTexts(textFolder), ...syntheticTexts()].map(groupOf);

const weights = fit(transcriptGroups, others);
writeFileSync(join(import.meta.dirname, '../../src/base/estimate/table.bin'), tableOf(weights));
printGroups('Fitted texts', weights, others);
if (heldOutFolder) printGroups('Held-out texts', weights, readTexts(heldOutFolder).map(groupOf));
printSpread('Requests, fitted', transcripts.flatMap((transcript) => requestRatios(weights, transcript)));

const heldOutRatios = Array.from({ length: FOLDS }, (_, fold) => {
  const foldWeights = fit(transcriptGroups.filter((_, i) => i % FOLDS !== fold), others);
  return transcripts.filter((_, i) => i % FOLDS === fold).flatMap((transcript) => requestRatios(foldWeights, transcript));
});
printSpread('Requests, cross-validated', heldOutRatios.flat());
