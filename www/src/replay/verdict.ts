// The headline: what the chosen policy saves and loses against no compaction.
import type { ReplayRun } from 'context-compactor/replay';
import { byId, element } from '../dom.ts';
import { DEFAULT_POLICY } from '../policies.ts';
import { abbreviated, change, counted, dollars, grouped, percent } from '../wording.ts';

function headline(run: ReplayRun, none: ReplayRun): string {
  if (run.error) return `stops after ${counted(run.turns.length, 'turn')}. ${run.error}`;
  const saving = none.bill > 0 ? 1 - run.bill / none.bill : 0;
  const isLevel = Math.round(saving * 100) === 0;
  if (isLevel && run.compactions === 0 && run.blindSteps === 0) return 'never compacts this run, so it saves and loses nothing.';
  const bill = isLevel ? 'leaves the input bill as it is' : saving > 0 ? `cuts the input bill by ${percent(saving)}` : `raises the input bill by ${percent(-saving)}`;
  const loss = run.blindSteps === 0 ? 'No step needed anything that it removed' : `In ${grouped(run.blindSteps)} of ${counted(run.turns.length, 'step')}, the agent needed something that it removed`;
  return `${bill}. ${loss}.`;
}

function figure(name: string, value: string, difference: string, note: string): HTMLElement {
  const tone = difference.startsWith('−') ? 'good' : difference.startsWith('+') ? 'bad' : '';
  return element('div', {},
    element('dt', {}, name),
    element('dd', { class: 'value' }, value, difference && element('span', { class: `tag ${tone}` }, difference)),
    element('dd', { class: 'muted' }, note));
}

export function showVerdict(run: ReplayRun, none: ReplayRun): void {
  byId('verdict').replaceChildren(run.policy === DEFAULT_POLICY ? 'The default policy, ' : 'The policy ', element('em', {}, run.policy), run.policy === DEFAULT_POLICY ? ', ' : ' ', headline(run, none));
  // A run that stopped early has paid for fewer turns, so a comparison would flatter it.
  const against = (value: number, base: number): string => (run.error ? '' : change(value, base));
  byId('figures').replaceChildren(
    figure('Input bill', dollars(run.bill), against(run.bill, none.bill), `${dollars(none.bill)} with no compaction`),
    figure('Largest request', abbreviated(run.peakTokens), against(run.peakTokens, none.peakTokens), `${abbreviated(none.peakTokens)} tokens with no compaction`),
    figure('Blind steps', grouped(run.blindSteps), '', 'quoted text that had been removed'),
    figure('Compactions', grouped(run.compactions), '', `${percent(run.cacheHitRate)} of input still came from the cache`),
  );
}
