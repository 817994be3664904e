// Blind steps: the list of them, and what one of them was missing.
import type { MissingText, ReplayRun } from 'context-compactor/replay';
import { byId, element } from '../dom.ts';
import { counted, grouped } from '../wording.ts';

/** More than this many are folded away, so that the prompt stays in view. */
const EXPLAINED_AT_ONCE = 2;

export class LossList {
  readonly #list = byId('loss-list');
  readonly #onPick: (turn: number) => void;
  #buttons = new Map<number, HTMLElement>();

  constructor(onPick: (turn: number) => void) {
    this.#onPick = onPick;
  }

  show({ policy, turns }: ReplayRun): void {
    this.#buttons = new Map();
    for (const [turn, { missing }] of turns.entries()) {
      if (missing.length === 0) continue;
      const button = element('button', { type: 'button' },
        element('span', { class: 'muted' }, `Turn ${grouped(turn + 1)}`),
        element('code', {}, missing[0].text),
        missing.length > 1 && element('span', { class: 'muted' }, 'and more'));
      button.addEventListener('click', () => this.#onPick(turn));
      this.#buttons.set(turn, button);
    }
    byId('losses-title').textContent = `What ${policy} lost`;
    this.#list.replaceChildren(...[...this.#buttons.values()].map((button) => element('li', {}, button)));
  }

  mark(current: number): void {
    for (const [turn, button] of this.#buttons) button.ariaCurrent = String(turn === current);
  }
}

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
