// Every policy's figures side by side. It is also the charts' text alternative.
import type { Policy } from 'context-compactor';
import type { ReplayRun } from 'context-compactor/replay';
import { byId, element } from '../dom.ts';
import { POLICIES, lineSample } from '../policies.ts';
import { change, counted, dollars, grouped, percent } from '../wording.ts';

function figures(run: ReplayRun, none: ReplayRun): string[] {
  return [
    dollars(run.bill),
    run === none ? '–' : change(run.bill, none.bill),
    grouped(run.blindSteps),
    grouped(run.peakTokens),
    grouped(run.compactions),
    grouped(run.turns.filter((turn) => turn.cacheMiss).length),
    percent(run.cacheHitRate),
    run.breakEvenCacheRead === null ? '–' : run.breakEvenCacheRead === 0 ? 'Any price' : `${dollars(run.breakEvenCacheRead)}/M`,
  ];
}

function row(run: ReplayRun, none: ReplayRun, onChoose: (policy: Policy) => void): HTMLElement {
  const { policy } = run;
  const { label, gist } = POLICIES[policy];
  const name = policy === 'none' ? element('b', {}, label) : element('button', { type: 'button' }, label);
  const note = run.over > 0 ? `${counted(run.over, 'request')} over the ceiling` : gist;
  const cells = figures(run, none).map((text) => element('td', {}, text));
  const made = element('tr', { 'data-policy': policy },
    element('th', { scope: 'row' }, lineSample(policy), name, element('small', { class: run.over > 0 ? 'over' : '' }, note)),
    ...(run.error ? [element('td', { class: 'stopped', colspan: String(cells.length) }, `Stopped after ${counted(run.turns.length, 'turn')}. ${run.error}`)] : cells));
  if (policy !== 'none') made.addEventListener('click', () => onChoose(policy));
  return made;
}

const body = byId<HTMLTableElement>('policies').tBodies[0];

export function showTable(runs: ReplayRun[], onChoose: (policy: Policy) => void): void {
  body.replaceChildren(...runs.map((run) => row(run, runs[0], onChoose)));
}

export function markPolicy(policy: Policy): void {
  for (const line of body.rows) line.querySelector('button')?.setAttribute('aria-pressed', String(line.dataset.policy === policy));
}
