// Plays the provider and the summariser for one contender on one run, and keeps the bill.
import { linesIn, namesIn, tokensOf } from './text.mjs';

/** @typedef {import('context-compactor/replay').KnownModel} Model */

/** Summaries come from a cheaper model, as Haiku is to Sonnet. @param {Model} model */
export const summaryPrices = ({ prices }) => ({ input: prices.input / 3, output: prices.output / 3 });

const SUMMARY_TOKENS = 1000;
const SUMMARY_LINES = 15;
const LONGEST_SUMMARY_LINE = 160;
const NAMES_IN_A_POINT = 8;

/** The same for all: the newest names and lines of what it is shown. */
function standInSummary(prompt, maxTokens) {
  const newest = (texts) => [...new Set(texts.toReversed())];
  const names = newest(namesIn(prompt));
  const lines = newest(linesIn(prompt).filter((line) => line.length <= LONGEST_SUMMARY_LINE && namesIn(line).length > 0 && !line.includes('<')));
  let summary = 'Goal: carry on with the task.\nFiles:';
  for (let index = 0; index * NAMES_IN_A_POINT < names.length; index++) {
    const points = [names.slice(index * NAMES_IN_A_POINT, (index + 1) * NAMES_IN_A_POINT).join(', '), index < SUMMARY_LINES && lines[index]];
    const longer = [summary, ...points.filter(Boolean)].join('\n- ');
    if (tokensOf(longer) > maxTokens) break;
    summary = longer;
  }
  return summary;
}

export class Provider {
  /** USD. */
  bill = 0;
  #model;
  #toolTokens;
  #last = { prompt: [], at: -Infinity };

  /** @param {Model} model @param {number} toolTokens */
  constructor(model, toolTokens) {
    this.#model = model;
    this.#toolTokens = toolTokens;
  }

  /** Any unchanged prefix of messages is cached, for the model's lifetime. @param {import('./text.mjs').View[]} prompt @param {number} at */
  send(prompt, at) {
    const { prices, cacheLifetimeMs } = this.#model;
    const size = (views) => views.reduce((sum, view) => sum + view.tokens, this.#toolTokens);
    const changed = prompt.findIndex((view, index) => view !== this.#last.prompt[index]);
    const tokens = size(prompt);
    const cached = at - this.#last.at < cacheLifetimeMs ? size(changed < 0 ? prompt : prompt.slice(0, changed)) : 0;
    this.bill += (cached * prices.cacheRead + (tokens - cached) * prices.cacheWrite) / 1e6;
    this.#last = { prompt, at };
    return { tokens, cached };
  }

  /** @param {string} prompt @param {number} [maxTokens] */
  summarize = async (prompt, maxTokens = Infinity) => {
    const summary = standInSummary(prompt, Math.min(SUMMARY_TOKENS, maxTokens / 2));
    const { input, output } = summaryPrices(this.#model);
    this.bill += (tokensOf(prompt) * input + tokensOf(summary) * output) / 1e6;
    return summary;
  };
}
