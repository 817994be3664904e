// Every policy's figures side by side. It is also the charts' text alternative.
import type { Policy } from 'context-compactor';
import type { ReplayResult } from 'context-compactor/replay';
import { byId, element } from '../dom.ts';
import { RUN_STYLES, isPolicy, lineSample } from '../policies.ts';
import { change, counted, dollars, grouped, inPageWords, percent } from '../wording.ts';
import { hasBlindCount, outgrowsWindow, rowsOf, type Run } from './rows.ts';

const LEAST_PRICE = 0.001;

function breakEven({ breakEvenCacheRead: price, decidesByPrice }: Run): string {
  if (decidesByPrice) return 'Decides by price';
  if (price === null) return '–';
  if (price === 0) return 'Any price';
  return price < LEAST_PRICE ? `Under ${dollars(LEAST_PRICE)}/M` : `${dollars(price)}/M`;
}

function figures(run: Run, baseline: Run): string[] {
  return [
    dollars(run.bill),
    run === baseline ? '–' : change(run.bill, baseline.bill),
    hasBlindCount(run) ? grouped(run.blindSteps) : 'Unknown',
    grouped(run.peakTokens),
    grouped(run.compactions),
    grouped(run.turns.filter((turn) => turn.cacheMiss).length),
    percent(run.cacheHitRate),
    breakEven(run),
  ];
}

function caveat(run: Run, result: ReplayResult): string | undefined {
  if (outgrowsWindow(run, result)) return "Would not fit the model's window";
  return run.policy === 'none' && run.over > 0 ? `${counted(run.over, 'request')} over the ceiling` : undefined;
}

function row(run: Run, result: ReplayResult, onChoose: (policy: Policy) => void): HTMLElement {
  const { policy } = run;
  const { label, gist } = RUN_STYLES[policy];
  const name = isPolicy(policy) ? element('button', { type: 'button' }, label) : element('b', {}, label);
  const warning = caveat(run, result);
  const cells = figures(run, result.baseline).map((text) => element('td', {}, text));
  const stopped = run.error && element('td', { class: 'stopped', colspan: String(cells.length) }, `Stopped after ${counted(run.turns.length, 'turn')}. ${inPageWords(run.error)}`);
  const made = element('tr', { 'data-policy': policy },
    element('th', { scope: 'row' }, lineSample(policy), name, element('small', { class: warning ? 'over' : '' }, warning ?? gist)),
    ...(stopped ? [stopped] : cells));
  if (isPolicy(policy)) made.addEventListener('click', () => onChoose(policy));
  return made;
}

export class PolicyTable {
  readonly #body = byId<HTMLTableElement>('policies').tBodies[0];
  readonly #onChoose: (policy: Policy) => void;

  constructor(onChoose: (policy: Policy) => void) {
    this.#onChoose = onChoose;
    const frame = byId('table-scroll');
    const sizes = new ResizeObserver(() => (byId('scroll-hint').hidden = frame.scrollWidth <= frame.clientWidth));
    for (const box of [frame, this.#body]) sizes.observe(box);
  }

  show(result: ReplayResult): void {
    this.#body.replaceChildren(...rowsOf(result).map((run) => row(run, result, this.#onChoose)));
  }

  mark(policy: Policy): void {
    for (const line of this.#body.rows) line.querySelector('button')?.setAttribute('aria-pressed', String(line.dataset.policy === policy));
  }
}
