import type { ReplayTurn } from 'context-compactor/replay';
import { byId } from '../dom.ts';
import { grouped } from '../wording.ts';

type Flag = 'compacted' | 'cacheMiss' | 'blind' | 'recalled';

/** The slider and buttons that move through a run. Turns count from 0 here, and from 1 on screen. */
export class TurnPicker {
  readonly #slider = byId<HTMLInputElement>('turn');
  readonly #jumps = [...document.querySelectorAll<HTMLButtonElement>('[data-jump]')];
  #turns: ReplayTurn[] = [];

  constructor(onPick: (turn: number) => void) {
    this.#slider.addEventListener('input', () => onPick(this.turn));
    byId('previous-turn').addEventListener('click', () => onPick(this.turn - 1));
    byId('next-turn').addEventListener('click', () => onPick(this.turn + 1));
    for (const button of this.#jumps) button.addEventListener('click', () => onPick(this.#next(button)));
  }

  get turn(): number {
    return this.#slider.valueAsNumber - 1;
  }

  set turn(turn: number) {
    this.#slider.valueAsNumber = turn + 1;
    byId('turn-label').textContent = `Turn ${grouped(this.turn + 1)} of ${grouped(Number(this.#slider.max))}`;
  }

  /** A policy that stopped early has fewer `turns` than the run's `length`. */
  show(turns: ReplayTurn[], length: number): void {
    this.#turns = turns;
    this.#slider.max = String(Math.max(length, 1));
    for (const button of this.#jumps) button.disabled = this.#next(button) < 0;
  }

  /** The next turn with the button's flag, going round at the end, or -1. */
  #next(button: HTMLButtonElement): number {
    const flagged = this.#turns.flatMap((turn, index) => (turn[button.dataset.jump as Flag] ? index : []));
    return flagged.find((index) => index > this.turn) ?? flagged[0] ?? -1;
  }
}
