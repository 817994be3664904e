import type { Policy } from 'context-compactor';
import type { Baseline } from 'context-compactor/replay';
import { element } from './dom.ts';

export type RunName = Policy | Baseline;

export const DEFAULT_POLICY: Policy = 'auto';
export const DEFAULT_RETENTION = 0.5;
const POLICIES: Policy[] = ['auto', 'structured', 'threshold', 'sliding-window'];

/** Each run has a dash pattern as well as a colour, so that colour is never the only cue. */
export const RUN_STYLES: Record<RunName, { label: string; gist: string; dash: number[] }> = {
  recorded: { label: 'As recorded', gist: 'What the run really cost, by its usage', dash: [14, 2] },
  fitted: { label: 'Fitted to window', gist: 'Summarised only when it must be', dash: [14, 2] },
  none: { label: 'No compaction', gist: 'Sends everything, every time', dash: [2, 3] },
  auto: { label: 'auto', gist: 'Compacts when it pays; keeps what is in use', dash: [] },
  structured: { label: 'structured', gist: 'Rebuilds from explicit state at a threshold', dash: [9, 3] },
  threshold: { label: 'threshold', gist: 'Writes one summary at a threshold', dash: [4, 3] },
  'sliding-window': { label: 'sliding-window', gist: 'Keeps only the latest turns', dash: [9, 3, 2, 3] },
};

export const isPolicy = (name: RunName): name is Policy => POLICIES.includes(name as Policy);

export function fillLineKey(list: HTMLElement, names: RunName[]): void {
  list.replaceChildren(...names.map((name) => element('li', {}, lineSample(name), RUN_STYLES[name].label)));
}

export function fillPolicySelect(select: HTMLSelectElement): void {
  select.replaceChildren(...POLICIES.map((name) => new Option(name === DEFAULT_POLICY ? `${name} (default)` : name, name)));
  select.value = DEFAULT_POLICY;
}

/** A sample of the policy's line on the charts. */
export function lineSample(policy: RunName): HTMLElement {
  const { dash } = RUN_STYLES[policy];
  let at = 0;
  const stops = (dash.length > 0 ? dash : [1]).map((length, index) => `${index % 2 ? 'transparent' : `var(--${policy})`} ${at}px ${(at += length)}px`);
  return element('span', { class: 'line-sample', style: `background: repeating-linear-gradient(90deg, ${stops.join(', ')})` });
}
