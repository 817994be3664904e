// Lists what a request leaves out, from the engine's runs (`src/engine/removals.rs`).
import type { Removed } from './types.js';

/** `outline` has two letters for each entry, as `src/history/outline.rs` says. */
export type Run = { how: Removed['how']; position: number; index: number; outline: string };

/** Up to this many letters, a list costs less than putting it off. */
const LISTED_AT_ONCE = 400;

function list(runs: Run[]): readonly Removed[] {
  const removed: Removed[] = [];
  for (const { how, position, index: first, outline } of runs) {
    const letters = outline.toLowerCase();
    for (let nth = 0, index = first; 2 * nth < outline.length; nth++) {
      if (nth > 0 && outline[2 * nth] === letters[2 * nth]) index++;
      removed.push({ ref: `m${position + nth}${letters.slice(2 * nth, 2 * nth + 2)}`, index, how });
    }
  }
  return Object.freeze(removed);
}

/** Shared by reports until it changes. A long list is made only when one of them is asked for it. */
export class Removals {
  readonly #runs: Run[];
  #listed: readonly Removed[] | undefined;

  constructor(runs: Run[] = []) {
    this.#runs = runs;
    if (runs.reduce((letters, run) => letters + run.outline.length, 0) <= LISTED_AT_ONCE) this.#listed = list(runs);
  }

  addTo<Rest extends object>(report: Rest): Rest & { removed: readonly Removed[] } {
    const whole = report as Rest & { removed: readonly Removed[] };
    if (this.#listed) whole.removed = this.#listed;
    else Object.defineProperty(whole, 'removed', { enumerable: true, configurable: true, get: () => (this.#listed ??= list(this.#runs)) });
    return whole;
  }
}
