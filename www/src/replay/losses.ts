// What a blind step was missing.
import type { MissingText } from 'context-compactor/replay';
import { element } from '../dom.ts';
import { counted } from '../wording.ts';

/** More than this many are folded away, so that the prompt stays in view. */
const EXPLAINED_AT_ONCE = 2;

function quotation(title: string, { index, excerpt }: MissingText['heldBy'], text: string, onOpen: (index: number) => void): HTMLElement {
  const open = element('button', { type: 'button', class: 'link' }, `message ${index}`);
  open.addEventListener('click', () => onOpen(index));
  const marked = excerpt.split(text).flatMap((part, at) => (at === 0 ? [part] : [element('mark', {}, text), part]));
  return element('figure', {}, element('figcaption', {}, `${title} `, open), element('blockquote', {}, ...marked));
}

/** Each missing text, beside the message that held it and the reply that needed it. `onOpen` shows a message in full. */
export function explainLosses(missing: MissingText[], onOpen: (index: number) => void): HTMLElement[] {
  const losses = missing.map(({ text, heldBy, neededBy }) => element('div', { class: 'loss' },
    element('p', {}, 'Missing from the prompt: ', element('code', {}, text)),
    quotation('It left the prompt with', heldBy, text, onOpen),
    quotation('The recorded reply used it, in', neededBy, text, onOpen)));
  const folded = losses.splice(EXPLAINED_AT_ONCE);
  return folded.length === 0 ? losses : [...losses, element('details', {}, element('summary', {}, counted(folded.length, 'more missing text')), ...folded)];
}
