import type { Policy } from 'context-compactor';
import { element } from './dom.ts';

export type PolicyOrNone = Policy | 'none';

export const DEFAULT_POLICY: Policy = 'auto';

/** Each policy has a dash pattern as well as a colour, so that colour is never the only cue. */
export const POLICIES: Record<PolicyOrNone, { label: string; gist: string; dash: number[] }> = {
  none: { label: 'No compaction', gist: 'Sends everything, every time', dash: [2, 3] },
  auto: { label: 'auto', gist: 'Compacts when it pays; keeps the working set', dash: [] },
  structured: { label: 'structured', gist: 'Rebuilds from explicit state at a threshold', dash: [9, 3] },
  threshold: { label: 'threshold', gist: 'Writes one summary at a threshold', dash: [4, 3] },
  'sliding-window': { label: 'sliding-window', gist: 'Keeps only the latest turns', dash: [9, 3, 2, 3] },
};

export function fillLineKey(list: HTMLElement): void {
  list.replaceChildren(...Object.entries(POLICIES).map(([policy, { label }]) => element('li', {}, lineSample(policy as PolicyOrNone), label)));
}

export function fillPolicySelect(select: HTMLSelectElement): void {
  const names = Object.keys(POLICIES).filter((name) => name !== 'none');
  select.replaceChildren(...names.map((name) => new Option(name === DEFAULT_POLICY ? `${name} (default)` : name, name)));
  select.value = DEFAULT_POLICY;
}

/** A sample of the policy's line on the charts. */
export function lineSample(policy: PolicyOrNone): HTMLElement {
  const { dash } = POLICIES[policy];
  let at = 0;
  const stops = (dash.length > 0 ? dash : [1]).map((length, index) => `${index % 2 ? 'transparent' : `var(--${policy})`} ${at}px ${(at += length)}px`);
  return element('span', { class: 'line-sample', style: `background: repeating-linear-gradient(90deg, ${stops.join(', ')})` });
}
