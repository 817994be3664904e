// The headline: what the chosen policy saves and loses against the baseline.
import type { Baseline, ReplayResult, ReplayRun } from 'context-compactor/replay';
import { byId, element } from '../dom.ts';
import { DEFAULT_POLICY, DEFAULT_RETENTION } from '../policies.ts';
import { abbreviated, change, counted, dollars, grouped, inPageWords, percent } from '../wording.ts';

/** Each follows a figure, as in "$6.98 with no compaction". */
const BASELINES: Record<Baseline, string> = { recorded: 'as recorded', none: 'with no compaction', fitted: 'if only kept within the window' };

function headline(run: ReplayRun): string {
  if (run.error) return `stops after ${counted(run.turns.length, 'turn')}. ${inPageWords(run.error)}`;
  const saving = run.saving ?? 0;
  const isLevel = Math.round(saving * 100) === 0;
  if (isLevel && run.compactions === 0 && run.blindSteps === 0) return 'never compacts this run, so it saves and loses nothing.';
  const bill = isLevel ? 'leaves the input bill as it is' : saving > 0 ? `cuts the input bill by ${percent(saving)}` : `raises the input bill by ${percent(-saving)}`;
  const loss = run.blindSteps === 0 ? 'No reply needed anything that it removed' : `In ${grouped(run.blindSteps)} of ${counted(run.turns.length, 'turn')}, the reply needed something that it removed`;
  return `${bill}. ${loss}.`;
}

function subject({ policy }: ReplayRun, retention: number | undefined): (string | HTMLElement)[] {
  const name = element('em', {}, policy);
  if (policy !== DEFAULT_POLICY) return ['The policy ', name, ' '];
  return retention === DEFAULT_RETENTION ? ['The default policy, ', name, ', '] : [`At retention ${retention}, `, name, ' '];
}

function figure(name: string, value: string, difference: string, note: string): HTMLElement {
  const tone = difference.startsWith('−') ? 'good' : difference.startsWith('+') ? 'bad' : '';
  return element('div', {},
    element('dt', {}, name),
    element('dd', { class: 'value' }, value, difference && element('span', { class: `tag ${tone}` }, difference)),
    element('dd', { class: 'muted' }, note));
}

export function showVerdict(run: ReplayRun, { baseline }: ReplayResult, retention: number | undefined): void {
  byId('verdict').replaceChildren(...subject(run, retention), headline(run));
  // A run that stopped early has paid for fewer turns, so its figures would flatter it.
  const whole = (value: string, otherwise = '–'): string => (run.error ? otherwise : value);
  const against = BASELINES[baseline.policy];
  byId('figures').replaceChildren(
    figure('Input bill', whole(dollars(run.bill)), whole(change(run.bill, baseline.bill), ''), `${dollars(baseline.bill)} ${against}`),
    figure('Largest request', whole(abbreviated(run.peakTokens)), whole(change(run.peakTokens, baseline.peakTokens), ''), `${abbreviated(baseline.peakTokens)} tokens ${against}`),
    figure('Blind steps', whole(grouped(run.blindSteps)), '', 'replies that used removed text'),
    figure('Compactions', whole(grouped(run.compactions)), '', whole(`${percent(run.cacheHitRate)} of input came from the cache`, '')),
  );
}

export function showNoVerdict(): void {
  byId('verdict').textContent = 'There are no figures with these settings.';
  for (const id of ['run-facts', 'figures']) byId(id).replaceChildren();
}
