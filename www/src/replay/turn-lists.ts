// The turns worth a look: those that lost something, and those that brought something back.
import type { ReplayRun } from 'context-compactor/replay';
import { byId, element } from '../dom.ts';
import { readable } from '../messages/readable.ts';
import { grouped } from '../wording.ts';

const PREVIEW_LENGTH = 160;

export class TurnLists {
  readonly #onPick: (turn: number) => void;
  #buttons: { turn: number; button: HTMLElement }[] = [];

  constructor(onPick: (turn: number) => void) {
    this.#onPick = onPick;
  }

  show({ policy, turns }: ReplayRun, messages: unknown[]): void {
    this.#buttons = [];
    const losses = turns.flatMap(({ missing }, turn) =>
      (missing.length > 0 ? this.#item(turn, element('code', {}, missing[0].text), missing.length > 1 && element('span', { class: 'muted' }, 'and more')) : []));
    // A recall lasts through the tool steps that follow, and is listed only at the message that brought it on.
    const recalls = turns.flatMap(({ recalled, upTo }, turn) => {
      const newest = recalled > 0 ? readable(messages[upTo - 1]) : undefined;
      return newest && newest.speaker !== 'tool' ? this.#item(turn, element('q', {}, newest.text.slice(0, PREVIEW_LENGTH))) : [];
    });
    byId('losses-title').textContent = `What ${policy} lost`;
    byId('loss-list').replaceChildren(...losses);
    byId('recall-list').replaceChildren(...recalls);
  }

  mark(current: number): void {
    for (const { turn, button } of this.#buttons) button.ariaCurrent = String(turn === current);
  }

  #item(turn: number, ...content: (HTMLElement | false)[]): HTMLElement {
    const button = element('button', { type: 'button' }, element('span', { class: 'muted' }, `Turn ${grouped(turn + 1)}`), ...content);
    button.addEventListener('click', () => this.#onPick(turn));
    this.#buttons.push({ turn, button });
    return element('li', {}, button);
  }
}
