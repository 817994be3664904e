import type { Policy } from 'context-compactor';
import uPlot from 'uplot';
import { element } from '../dom.ts';
import { RUN_STYLES, lineSample } from '../policies.ts';
import { onThemeChange, themeColor } from '../theme.ts';
import { counted } from '../wording.ts';
import { drawBlindSteps, drawEvents, drawLimit } from './chart-marks.ts';
import type { Run } from './rows.ts';

export interface Measure {
  name: string;
  values(run: Run): number[];
  exact(value: number): string;
  tick(value: number): string;
}

interface Shown {
  runs: Run[];
  policy: Policy;
  ceiling?: number;
}

/** One measure of every policy, turn by turn, with the chosen policy in front. */
export class Chart {
  readonly #host: HTMLElement;
  readonly #measure: Measure;
  readonly #onPick: (turn: number) => void;
  readonly #tooltip = element('div', { class: 'tooltip', hidden: '' });
  readonly #turnLine = element('div', { class: 'turn-line' });
  #plot: uPlot | undefined;
  #shown: Shown | undefined;
  #turn = 0;

  constructor(host: HTMLElement, measure: Measure, onPick: (turn: number) => void) {
    this.#host = host;
    this.#measure = measure;
    this.#onPick = onPick;
    onThemeChange(() => this.#shown && this.show(this.#shown));
    new ResizeObserver(() => host.clientWidth > 0 && this.#plot?.setSize(this.#size())).observe(host);
  }

  show(shown: Shown): void {
    this.#shown = shown;
    // Later series are drawn on top.
    const runs = shown.runs.toSorted((a, b) => Number(a.policy === shown.policy) - Number(b.policy === shown.policy));
    const lines = runs.map((run) => this.#measure.values(run));
    const turns = shown.runs[0].turns.map((_, index) => index + 1);
    this.#plot?.destroy();
    this.#tooltip.hidden = true;
    const plot = new uPlot(this.#options(shown, runs, lines), [turns, ...lines.map((line) => turns.map((_, index) => line[index] ?? null))], this.#host);
    plot.over.append(this.#turnLine, this.#tooltip);
    plot.over.addEventListener('click', ({ clientX }) => this.#onPick(plot.posToIdx(clientX - plot.over.getBoundingClientRect().left)));
    this.#plot = plot;
    this.markTurn(this.#turn);
    const ends = runs.map((run, index) => `${RUN_STYLES[run.policy].label} ${this.#measure.exact(lines[index].at(-1) ?? 0)}`);
    this.#host.ariaLabel = `${this.#measure.name} over ${counted(turns.length, 'turn')}, with ${shown.policy} highlighted. At the end: ${ends.join('; ')}.`;
  }

  markTurn(turn: number): void {
    this.#turn = turn;
    this.#turnLine.style.left = `${(100 * turn) / Math.max(1, (this.#shown?.runs[0].turns.length ?? 0) - 1)}%`;
  }

  #size(): { width: number; height: number } {
    return { width: this.#host.clientWidth, height: this.#host.clientHeight };
  }

  #options({ policy, ceiling }: Shown, runs: Run[], lines: number[][]): uPlot.Options {
    const [muted, grid, background, bad] = ['muted', 'grid', 'surface', 'bad'].map(themeColor);
    const colors = runs.map((run) => themeColor(run.policy));
    const axis = { stroke: muted, font: `11px ${getComputedStyle(this.#host).fontFamily}`, ticks: { show: false } };
    const drawMarks = (plot: uPlot): void => {
      if (ceiling) drawLimit(plot, ceiling, `Ceiling ${this.#measure.tick(ceiling)}`, muted);
      drawBlindSteps(plot, runs.find((run) => run.policy === policy)?.turns ?? [], bad);
      runs.forEach((run, index) => drawEvents(plot, run, lines[index], { color: colors[index], background, size: run.policy === policy ? 4.5 : 2.25 }));
    };
    return {
      ...this.#size(),
      padding: [14, 12, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
      scales: {
        x: { time: false, range: (_, __, last) => [1, Math.max(last, 2)] },
        y: { range: (_, __, most) => [0, most * 1.04 || 1] },
      },
      axes: [
        { ...axis, size: 28, space: 56, grid: { show: false }, incrs: [1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000, 5000], values: (_, ticks) => ticks.map((turn, index) => (index ? turn : `Turn ${turn}`)) },
        { ...axis, size: 54, space: 40, grid: { stroke: grid, width: 1 }, values: (_, ticks) => ticks.map(this.#measure.tick) },
      ],
      series: [{}, ...runs.map((run, index) => ({
        stroke: colors[index],
        width: run.policy === policy ? 2.5 : 1.25,
        dash: RUN_STYLES[run.policy].dash.map((length) => length * devicePixelRatio),
        points: { show: run.turns.length === 1 },
      }))],
      hooks: { draw: [drawMarks], setCursor: [(plot) => this.#showTooltip(plot, runs, lines)] },
    };
  }

  #showTooltip({ cursor: { idx: turn, left = 0 }, over }: uPlot, runs: Run[], lines: number[][]): void {
    this.#tooltip.hidden = turn == null;
    if (turn == null) return;
    const rows = runs.flatMap((run, index) => {
      const step = run.turns[turn];
      if (!step) return [];
      const name = `${RUN_STYLES[run.policy].label}${step.compacted ? ' ▼' : ''}${step.cacheMiss ? ' ○' : ''}`;
      return element('div', {}, lineSample(run.policy), name, element('b', {}, this.#measure.exact(lines[index][turn])));
    });
    this.#tooltip.replaceChildren(element('b', {}, `Turn ${turn + 1}`), ...rows);
    this.#tooltip.classList.toggle('on-right', left < over.clientWidth / 2);
  }
}
