import { element } from '../dom.ts';

/** In pixels. Equal heights are what lets the list draw only the rows in view. */
const ROW_HEIGHT = 32;
const ROWS_DRAWN = 28;
const ROWS_ABOVE = 8;
const PAGE = 10;

/** A list box that stays quick at any length, and is a single tab stop. */
export class VirtualList {
  readonly element: HTMLElement;
  readonly #rows = element('div', { class: 'rows', role: 'presentation' });
  readonly #onSelect: (index: number) => void;
  #draw: (index: number) => HTMLElement = () => element('div');
  #length = 0;
  #selected = 0;
  #firstDrawn = 0;

  constructor(id: string, label: string, onSelect: (index: number) => void) {
    this.#onSelect = onSelect;
    this.element = element('div', { id, class: 'list', role: 'listbox', tabindex: '0', 'aria-label': label, style: `--row-height: ${ROW_HEIGHT}px` }, this.#rows);
    this.element.addEventListener('scroll', () => this.#firstInView() !== this.#firstDrawn && this.#render(), { passive: true });
    this.element.addEventListener('keydown', (event) => this.#onKey(event));
    // A list that was filled while hidden could not scroll to its selection then.
    new ResizeObserver(() => this.#reveal()).observe(this.element);
  }

  show(length: number, draw: (index: number) => HTMLElement, selected: number): void {
    this.#length = length;
    this.#draw = draw;
    this.#rows.style.height = `${length * ROW_HEIGHT}px`;
    this.element.scrollTop = (selected - 3) * ROW_HEIGHT;
    this.#select(selected);
  }

  #select(index: number): void {
    this.#selected = Math.max(0, Math.min(index, this.#length - 1));
    this.#reveal();
    this.#onSelect(this.#selected);
  }

  #reveal(): void {
    const list = this.element;
    const top = this.#selected * ROW_HEIGHT;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
    this.#render();
  }

  #onKey(event: KeyboardEvent): void {
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -PAGE, PageDown: PAGE, Home: -Infinity, End: Infinity }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    this.#select(this.#selected + step);
  }

  #firstInView(): number {
    return Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - ROWS_ABOVE);
  }

  #render(): void {
    this.#firstDrawn = this.#firstInView();
    const inView = Array.from({ length: ROWS_DRAWN }, (_, offset) => this.#firstDrawn + offset);
    // The selected row always exists, because assistive technology refers to it.
    const shown = [...new Set([...inView, this.#selected])].filter((index) => index < this.#length).sort((a, b) => a - b);
    this.#rows.replaceChildren(...shown.map((index) => this.#option(index)));
    if (this.#length > 0) this.element.setAttribute('aria-activedescendant', `${this.element.id}-${this.#selected}`);
    else this.element.removeAttribute('aria-activedescendant');
  }

  #option(index: number): HTMLElement {
    const row = this.#draw(index);
    Object.assign(row, { id: `${this.element.id}-${index}`, role: 'option', ariaSelected: index === this.#selected, ariaPosInSet: index + 1, ariaSetSize: this.#length });
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.addEventListener('click', () => this.#select(index));
    return row;
  }
}
