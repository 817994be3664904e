import { byId, element } from '../dom.ts';
import { counted, messageOf } from '../wording.ts';
import type { CallbackName } from './conversation.ts';
import type { Completion } from './endpoint.ts';

const log = byId('chat-log');
/** A reader who has scrolled up further than this, in pixels, is left there. */
const FOLLOW_WITHIN = 80;
/** A model on the reader's own machine can be slow, so silence brings a notice and never a timeout. */
const PATIENCE_SECONDS = 15;

function following(change: () => void): void {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < FOLLOW_WITHIN;
  change();
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
}

export const clearLog = (): void => log.replaceChildren();

/** One message on screen, with what the compactor did about it and the reply. */
export class Exchange {
  readonly #reply = element('p', { class: 'bubble assistant' });
  readonly #silence = element('p', { class: 'event warning silence' }, `Nothing has come from the endpoint for ${PATIENCE_SECONDS} seconds. Keep waiting, or press Stop.`);
  readonly #element: HTMLElement;
  #silenceTimer: number | undefined;

  constructor(text: string) {
    this.#element = element('div', { class: 'exchange', 'aria-busy': 'true' }, element('p', { class: 'bubble user' }, text), this.#reply);
    log.append(this.#element);
    log.scrollTop = log.scrollHeight;
    this.#watchForSilence();
  }

  showReply(text: string): void {
    this.#watchForSilence();
    following(() => (this.#reply.textContent = text));
  }

  showEvent(text: string): void {
    this.#watchForSilence();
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
      ({ text, cutOff }) => settle(cutOff ? 'was cut off' : text.length < 40 ? `said “${text.trim()}”` : `wrote ${counted(text.length, 'character')}`, text),
      (error) => settle('failed', messageOf(error)),
    );
  }

  showCutOff(cause: string, onRetry: () => void): void {
    const retry = element('button', { type: 'button', class: 'retry' }, 'Try again');
    retry.addEventListener('click', onRetry);
    following(() => this.#element.append(element('p', { class: 'event warning cut-off' }, `This reply was cut off. ${cause}`, retry)));
  }

  finish(): void {
    this.#endSilence();
    this.#element.ariaBusy = 'false';
  }

  /** Takes the message and its reply off the screen. A compaction that it brought on still stands, so the events stay. */
  withdraw(): void {
    this.finish();
    for (const part of this.#element.querySelectorAll('.bubble, .cut-off')) part.remove();
    if (!this.#element.hasChildNodes()) this.#element.remove();
  }

  #watchForSilence(): void {
    this.#endSilence();
    this.#silenceTimer = window.setTimeout(() => following(() => this.#element.append(this.#silence)), PATIENCE_SECONDS * 1000);
  }

  #endSilence(): void {
    clearTimeout(this.#silenceTimer);
    this.#silence.remove();
  }
}
