import { element, tag } from '../dom.ts';
import { counted } from '../wording.ts';
import { VirtualList } from './list.ts';
import { readable } from './readable.ts';

const PREVIEW_LENGTH = 160;
/** Laying out more text than this at once makes the page stutter. */
const FIRST_SHOWN = 12_000;

export interface Item {
  /** The message, or the system prompt or tools that go beside the messages. */
  value: unknown;
  /** Its index among the messages, if it is one. */
  index?: number;
  speaker?: string;
  /** A class that colours the row. */
  tone?: string;
  tags: [text: string, tone: string][];
  note?: string;
}

function row({ value, index, speaker, tone = '', tags }: Item): HTMLElement {
  const message = readable(value);
  return element('div', { class: `row ${tone}` },
    element('span', { class: 'index' }, String(index ?? '')),
    element('span', { class: 'speaker' }, speaker ?? message.speaker),
    element('span', { class: 'preview' }, message.text.slice(0, PREVIEW_LENGTH)),
    ...tags.map(([text, tagTone]) => tag(text, tagTone)));
}

/** A list of messages, with the selected one in full beneath it. */
export class MessageBrowser {
  readonly #list: VirtualList;
  readonly #note = element('p', { class: 'note' });
  readonly #asJson = element('input', { type: 'checkbox' });
  readonly #body: HTMLElement;
  #items: Item[] = [];
  #selected = 0;

  constructor(host: HTMLElement, label: string) {
    this.#list = new VirtualList(`${host.id}-list`, label, (index) => this.#showMessage(index));
    this.#body = element('pre', { class: 'message', tabindex: '0', role: 'region', 'aria-label': `${label}: selected message` });
    this.#asJson.addEventListener('change', () => this.#showMessage(this.#selected));
    host.append(this.#list.element, element('div', { class: 'message-bar' }, this.#note, element('label', { class: 'check' }, this.#asJson, 'JSON')), this.#body);
  }

  show(items: Item[], selected: number): void {
    this.#items = items;
    this.#list.show(items.length, (index) => row(items[index]), selected);
  }

  /** Brings the message with this index into view. */
  open(messageIndex: number): void {
    this.show(this.#items, this.#items.findIndex(({ index }) => index === messageIndex));
    this.#body.scrollIntoView({ block: 'nearest' });
    this.#list.element.focus({ preventScroll: true });
  }

  #showMessage(index: number): void {
    this.#selected = index;
    const item: Item | undefined = this.#items[index];
    const text = !item ? '' : this.#asJson.checked ? JSON.stringify(item.value, null, 2) : readable(item.value).text;
    this.#note.textContent = item?.note ?? '';
    this.#body.textContent = text.slice(0, FIRST_SHOWN);
    this.#body.scrollTop = 0;
    if (text.length <= FIRST_SHOWN) return;
    const more = element('button', { type: 'button' }, `Show ${counted(text.length - FIRST_SHOWN, 'more character')}`);
    more.addEventListener('click', () => {
      this.#body.textContent = text;
      this.#body.focus();
    });
    this.#body.append(more);
  }
}
