// The ways to choose a run: a synthetic one, the file dialog, or a drop anywhere on the page.
import { byId } from '../dom.ts';
import type { SyntheticName } from '../runs/index.ts';
import type { Source } from './worker.ts';

const buttons = [...byId('runs').querySelectorAll('button')];

export function onSourceChosen(open: (source: Source) => void): void {
  const picker = byId<HTMLInputElement>('file');
  for (const button of buttons) {
    button.addEventListener('click', () => (button.dataset.run ? open(button.dataset.run as SyntheticName) : picker.click()));
  }
  picker.addEventListener('change', () => {
    if (picker.files?.[0]) open(picker.files[0]);
    // Otherwise choosing the same file again, after mending it, would do nothing.
    picker.value = '';
  });
}

export function markSource(source: Source): void {
  const synthetic = typeof source === 'string' ? source : undefined;
  for (const button of buttons) button.setAttribute('aria-pressed', String(button.dataset.run === synthetic));
  byId('own-name').textContent = typeof source === 'string' ? 'Your own file' : source.name;
}

export function onFileDrop(open: (file: File) => void): void {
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
    if (dataTransfer?.files[0]) open(dataTransfer.files[0]);
  }));
}
