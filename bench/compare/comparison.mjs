// Runs every contender through the same requests, and sets this library against the best of the rest.
import { createCompactor } from 'context-compactor';
import { runOf } from './chat.mjs';
import { isBlind, needsOf } from './needs.mjs';
import { Provider, summaryPrices } from './provider.mjs';
import { Views, tokensOf } from './text.mjs';

/**
 * @typedef {import('./chat.mjs').Message} Message
 * @typedef {{ model: import('./provider.mjs').Model, ceiling: number, options?: object, peers: Record<string, import('./peers.mjs').Peer> }} Setup
 * @typedef {{ prompt: (history: Message[], now: number) => Promise<Message[]>, observe?: (usage: { tokens: number, cached: number }) => void }} Contender
 * @typedef {{ provider: Provider, views: Views, toolTokens: number }} Stage
 * @typedef {{ name: string, bill: number, blind: number, over: number, worst: number | null }} Row
 */

const [NONE, OURS] = ['none', 'context-compactor'];
/** The shares of the ceiling at which each peer is tried. */
const TRIGGERS = [0.2, 0.35, 0.5, 0.65, 0.8, 0.95];
/** What a peer keeps word for word, as a share of its trigger. */
const KEPT = 0.3;
/** A run whose whole history stays under this share of the ceiling needs no compaction. */
const ROOMY = 0.9;
/** A peer setting is a rival if at most this share of its requests pass the ceiling. */
const MOST_OVER = 0.01;

/** @param {Setup} setup @returns {(stage: Stage) => Contender} */
const ours = ({ model, ceiling, options }) => ({ provider, toolTokens }) => {
  const summarize = ({ prompt, maxTokens }) => provider.summarize(prompt, maxTokens);
  const summaryModel = { prices: summaryPrices(model) };
  const compactor = createCompactor({ format: 'openai-chat', model: model.name, maxTokens: ceiling, reserveTokens: toolTokens, summarize, summaryModel, ...options });
  return {
    prompt: async (history, now) => (await compactor.compact(history, { now })).messages,
    observe: ({ tokens, cached }) => compactor.observe({ prompt_tokens: tokens, prompt_tokens_details: { cached_tokens: cached } }),
  };
};

/** Carries what it has shrunk forward, as an agent that uses it does. @param {import('./peers.mjs').Peer} shrink @returns {(stage: Stage) => Contender} */
const peerAt = (shrink, trigger) => ({ provider, views, toolTokens }) => {
  const count = (messages) => views.tokens(messages);
  let [kept, seen] = [[], 0];
  return {
    async prompt(history) {
      const system = history.slice(0, Math.max(0, history.findIndex(({ role }) => role !== 'system')));
      kept = [...kept, ...history.slice(Math.max(seen, system.length))];
      seen = history.length;
      if (toolTokens + count(system) + count(kept) > trigger) kept = await shrink(kept, { keepTokens: Math.round(trigger * KEPT), count, summarize: provider.summarize });
      return [...system, ...kept];
    },
  };
};

/** The least `wanted` of any row, or mix of two, whose `given` is within the limit. `null` if there is none. */
export function bestMix(rows, wanted, given, limit) {
  const within = rows.filter((row) => row[given] <= limit);
  const beyond = rows.filter((row) => row[given] > limit);
  const mix = (low, high) => low[wanted] + ((high[wanted] - low[wanted]) * (limit - low[given])) / (high[given] - low[given]);
  const reached = within.flatMap((low) => [low[wanted], ...beyond.map((high) => mix(low, high))]);
  return reached.length > 0 ? Math.min(...reached) : null;
}

export class Comparison {
  #setup;
  /** `none` is first, since the others are measured against it. */
  #contenders;
  #runs = 0;
  #steps = 0;

  /** @param {Setup} setup */
  constructor(setup) {
    const peers = Object.entries(setup.peers).flatMap(([name, shrink]) => TRIGGERS.map((share) => [`${name} at ${100 * share}%`, peerAt(shrink, share * setup.ceiling)]));
    const all = [[NONE, () => ({ prompt: async (history) => history })], [OURS, ours(setup)], ...peers];
    this.#setup = setup;
    this.#contenders = all.map(([name, create]) => ({ create, row: { name, bill: 0, blind: 0, over: 0, worst: null } }));
  }

  /** @param {import('context-compactor/replay').Transcript} transcript */
  async add(transcript) {
    const [run, views] = [runOf(transcript), new Views()];
    if (run.steps.length === 0) return;
    const [needs, toolTokens] = [needsOf(run, views), tokensOf(run.tools)];
    let uncompacted;
    for (const { create, row } of this.#contenders) {
      const score = await this.#score(run, needs, create, { provider: new Provider(this.#setup.model, toolTokens), views, toolTokens });
      uncompacted ??= score;
      for (const figure of ['bill', 'blind', 'over']) row[figure] += score[figure];
      if (uncompacted.peak < ROOMY * this.#setup.ceiling) row.worst = Math.max(row.worst ?? 0, score.bill / uncompacted.bill);
    }
    this.#runs++;
    this.#steps += run.steps.length;
  }

  async #score({ messages, steps }, needs, create, stage) {
    const [contender, score] = [create(stage), { blind: 0, over: 0, peak: 0 }];
    for (const [index, { sent, at }] of steps.entries()) {
      const prompt = (await contender.prompt(messages.slice(0, sent), at)).map((message) => stage.views.of(message));
      const usage = stage.provider.send(prompt, at);
      contender.observe?.(usage);
      score.blind += Number(isBlind(needs[index], prompt));
      score.over += Number(usage.tokens > this.#setup.ceiling);
      score.peak = Math.max(score.peak, usage.tokens);
    }
    return { ...score, bill: stage.provider.bill };
  }

  /** `fewer` and `cheaper` are `null` where there is nothing to divide by, or no peer comes as far. */
  result() {
    const [none, own, ...peers] = this.#contenders.map(({ row }) => row);
    // Never compacting may not fit, but it is allowed in a mix, which can only favour the peers.
    const rivals = [none, ...peers.filter(({ over }) => over <= MOST_OVER * this.#steps)];
    const lead = (wanted, given) => {
      const best = bestMix(rivals, wanted, given, own[given]);
      return best === null || own[wanted] === 0 ? null : best / own[wanted];
    };
    const rows = [none, own, ...peers].map((row) => ({ ...row, share: row.bill / none.bill }));
    return { model: this.#setup.model.name, ceiling: this.#setup.ceiling, runs: this.#runs, steps: this.#steps, rows, fewer: lead('blind', 'bill'), cheaper: lead('bill', 'blind') };
  }
}
