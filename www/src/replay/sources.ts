// The ways to choose a run: a synthetic one, the file dialog, or a drop anywhere on the page.
import { byId, element } from '../dom.ts';
import type { SyntheticName } from '../runs/index.ts';
import type { Opened, Source } from './worker.ts';

export const nameOf = (source: Source): string => (typeof source === 'string' ? `the synthetic ${source} run` : source.name);

export class SourcePicker {
  readonly #runButtons = [...byId('runs').querySelectorAll('button')];
  readonly #onChoose: (source: Source) => void;
  readonly #conversations = byId<HTMLSelectElement>('conversation');
  #fileButtons = new Map<File, HTMLElement>();
  #fileName = '';

  constructor(onChoose: (source: Source) => void) {
    this.#onChoose = onChoose;
    const dialog = byId<HTMLInputElement>('file');
    for (const button of this.#runButtons) {
      button.addEventListener('click', () => (button.dataset.run ? onChoose(button.dataset.run as SyntheticName) : dialog.click()));
    }
    this.#conversations.addEventListener('change', () => onChoose({ name: this.#fileName, index: this.#conversations.selectedIndex }));
    dialog.addEventListener('change', () => {
      this.offer([...(dialog.files ?? [])]);
      // Otherwise choosing the same file again, after mending it, would do nothing.
      dialog.value = '';
    });
  }

  /** Opens the first of the files. If there are several, each gets a button. */
  offer(files: File[]): void {
    if (files.length === 0) return;
    this.#fileButtons = new Map(files.map((file) => {
      const button = element('button', { type: 'button', 'aria-pressed': 'false' }, file.name);
      button.addEventListener('click', () => this.#onChoose(file));
      return [file, button];
    }));
    byId('files').replaceChildren(element('span', { class: 'muted' }, `${files.length} files, shown one at a time:`), ...this.#fileButtons.values());
    byId('files').hidden = files.length === 1;
    this.#onChoose(files[0]);
  }

  mark(source: Source, { titles, index }: Opened): void {
    // Another conversation of the same file changes nothing here.
    if (typeof source === 'object' && !(source instanceof File)) return;
    this.#fileName = nameOf(source);
    this.#conversations.replaceChildren(...titles.map((title, at) => new Option(title, title, false, at === index)));
    byId('conversations').hidden = titles.length === 1;
    const synthetic = typeof source === 'string' ? source : undefined;
    for (const button of this.#runButtons) button.ariaPressed = String(button.dataset.run === synthetic);
    for (const [file, button] of this.#fileButtons) button.ariaPressed = String(file === source);
    byId('own-name').textContent = typeof source === 'string' ? 'Your own log' : source.name;
  }
}

export function onFileDrop(open: (files: File[]) => void): void {
  const cover = byId('drop-cover');
  const whileCarryingFiles = (handle: (event: DragEvent) => void) => (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    handle(event);
  };
  addEventListener('dragover', whileCarryingFiles(() => (cover.hidden = false)));
  cover.addEventListener('dragleave', () => (cover.hidden = true));
  addEventListener('drop', whileCarryingFiles(({ dataTransfer }) => {
    cover.hidden = true;
    open([...(dataTransfer?.files ?? [])]);
  }));
}
