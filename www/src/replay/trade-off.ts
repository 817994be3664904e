// Bill against blind steps: `auto` at each retention, among the other policies, and which to choose.
import type { Policy } from 'context-compactor';
import type { ReplayResult, SweepPoint } from 'context-compactor/replay';
import { byId, element } from '../dom.ts';
import { DEFAULT_POLICY, RUN_STYLES, isPolicy } from '../policies.ts';
import { counted, dollars } from '../wording.ts';
import { hasBlindCount, possibleRows } from './rows.ts';
import { drawScatter, type Point } from './scatter.ts';
import type { Sweep } from './worker.ts';

export interface Choice {
  policy: Policy;
  retention?: number;
}

export class TradeOff {
  readonly #chart = byId('sweep-chart');
  readonly #onChoose: (choice: Choice) => void;
  #buttons = new Map<SweepPoint, HTMLElement>();
  #draw = (): void => {};

  constructor(onChoose: (choice: Choice) => void) {
    this.#onChoose = onChoose;
    new ResizeObserver(() => this.#draw()).observe(this.#chart);
  }

  /** Lists the sweep's points, or says that they are on their way. */
  showSweep(swept: Sweep | undefined): void {
    const points = swept?.sweep.filter(({ error }) => !error) ?? [];
    const advice = swept?.recommendation;
    this.#buttons = new Map(points.map((point) => [point, this.#button(point)]));
    byId('retentions').replaceChildren(...this.#buttons.values());
    byId('recommendation').replaceChildren(...(advice
      ? [element('p', {}, element('b', {}, `Recommended: retention ${advice.retention}. `), advice.reason), element('pre', {}, advice.code)]
      : [element('p', { class: 'muted' }, swept ? 'No retention can be recommended with these settings.' : 'Trying each retention…')]));
  }

  plot(result: ReplayResult, chosen: Choice): void {
    const isChosen = ({ retention }: SweepPoint): boolean => chosen.policy === DEFAULT_POLICY && retention === chosen.retention;
    for (const [point, button] of this.#buttons) button.ariaPressed = String(isChosen(point));
    const curve = [...this.#buttons.keys()].map((point): Point => ({
      ...point,
      label: isChosen(point) ? `auto ${point.retention}` : String(point.retention),
      color: point.policy,
      isChosen: isChosen(point),
      onPick: () => this.#onChoose(point),
    }));
    const others = possibleRows(result).filter((run) => run.policy !== DEFAULT_POLICY && !run.error && hasBlindCount(run)).map(({ policy, bill, blindSteps }): Point => ({
      label: RUN_STYLES[policy].label,
      bill,
      blindSteps,
      color: policy,
      isChosen: policy === chosen.policy,
      onPick: isPolicy(policy) ? () => this.#onChoose({ policy }) : undefined,
    }));
    this.#draw = () => (curve.length + others.length > 0 && this.#chart.clientWidth > 0 ? drawScatter(this.#chart, curve, others) : this.#chart.replaceChildren());
    this.#draw();
  }

  #button(point: SweepPoint): HTMLElement {
    const button = element('button', { type: 'button', 'data-retention': String(point.retention), 'aria-label': `Retention ${point.retention}: ${dollars(point.bill)}, ${counted(point.blindSteps, 'blind step')}` },
      element('b', {}, String(point.retention)),
      element('small', {}, dollars(point.bill)),
      element('small', {}, `${point.blindSteps} blind`));
    button.addEventListener('click', () => this.#onChoose(point));
    return button;
  }
}
