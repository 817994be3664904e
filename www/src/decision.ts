import type { Report } from 'context-compactor';
import { element, tag } from './dom.ts';
import { counted, grouped, inPageWords } from './wording.ts';

/** What the compactor did for one request and why. `remarks` are further tags. */
export function describeDecision(report: Report, ...remarks: (HTMLElement | false)[]): HTMLElement[] {
  const outcome = report.compacted ? tag(`▼ Compacted from ${grouped(report.tokensBefore)} to ${grouped(report.tokens)} tokens`, 'accent') : tag('Not compacted');
  const broughtBack = report.recalled.length > 0 && tag(`↩ Brought back ${counted(report.recalled.length, 'message')}`, 'good');
  return [
    element('div', { class: 'tags' }, outcome, broughtBack, ...remarks),
    element('p', { class: 'reason' }, inPageWords(report.reason)),
    ...report.warnings.map((warning) => element('p', { class: 'muted' }, `Warning: ${inPageWords(warning.replace(/^\w+: /, ''))}`)),
  ];
}
