import { byId, element } from '../dom.ts';
import { counted, messageOf } from '../wording.ts';
import type { CallbackName } from './conversation.ts';
import type { Completion } from './endpoint.ts';

const log = byId('chat-log');
/** A reader who has scrolled up further than this, in pixels, is left there. */
const FOLLOW_WITHIN = 80;

function following(change: () => void): void {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < FOLLOW_WITHIN;
  change();
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
}

export const clearLog = (): void => log.replaceChildren();

/** One message on screen, with what the compactor did about it and the reply. */
export class Exchange {
  readonly #reply = element('p', { class: 'bubble assistant' });
  readonly #element: HTMLElement;

  constructor(text: string) {
    this.#element = element('div', { class: 'exchange', 'aria-busy': 'true' }, element('p', { class: 'bubble user' }, text), this.#reply);
    log.append(this.#element);
    log.scrollTop = log.scrollHeight;
  }

  showReply(text: string): void {
    following(() => (this.#reply.textContent = text));
  }

  showEvent(text: string): void {
    following(() => this.#reply.before(element('p', { class: 'event' }, text)));
  }

  showCallback(name: CallbackName, reply: Promise<Completion>): void {
    const outcome = element('span', {}, 'is running…');
    const answer = element('pre');
    following(() => this.#reply.before(element('details', { class: 'event' }, element('summary', {}, element('code', {}, name), ' ', outcome), answer)));
    const settle = (brief: string, full: string): void => {
      outcome.textContent = brief;
      answer.textContent = full;
    };
    reply.then(
      ({ text }) => settle(text.length < 40 ? `said “${text.trim()}”` : `wrote ${counted(text.length, 'character')}`, text),
      (error) => settle('failed', messageOf(error)),
    );
  }

  finish(): void {
    this.#element.ariaBusy = 'false';
  }

  remove(): void {
    this.#element.remove();
  }
}
