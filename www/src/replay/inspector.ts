// One turn: the decision, what it was missing, the history by lifetime, and the request that would be sent.
import type { Sorted } from 'context-compactor';
import type { ReplayTurn, Transcript } from 'context-compactor/replay';
import { describeDecision } from '../decision.ts';
import { byId, element, saveJson, tag } from '../dom.ts';
import { MessageBrowser } from '../messages/browser.ts';
import { showPrompt } from '../messages/prompt.ts';
import { shareBar } from '../share-bar.ts';
import { counted, dollars, grouped, inPageWords, percent } from '../wording.ts';
import { LIFETIMES, historyItems } from './history-items.ts';
import { explainLosses } from './losses.ts';
import type { ResultOf } from './worker-client.ts';

export interface Inspected extends ResultOf<'inspect'> {
  transcript: Transcript;
  turn: number;
  step: ReplayTurn;
  /** What the request would hold with no compaction. */
  wholeTokens: number;
}

/** In per cent, because `sort` counts only the messages, and its tokens would not add up to the request's. */
function lifetimeBar(lifetimes: Sorted[]): HTMLElement[] {
  const sum = (sorted: Sorted[]): number => sorted.reduce((total, { tokens }) => total + tokens, 0);
  const shares = Object.entries(LIFETIMES).map(([tone, label]) => ({ label, tone, tokens: sum(lifetimes.filter(({ category }) => category === tone)) }));
  const whole = Math.max(sum(lifetimes), 1);
  return shareBar(shares, (tokens) => percent(tokens / whole));
}

function describeSize({ tokens, unseenTokens, cost, summaryCost }: ReplayTurn): string {
  const unseen = unseenTokens > 0 ? ` (${grouped(unseenTokens)} not in the log)` : '';
  const summary = summaryCost > 0 ? ` and ${dollars(summaryCost)} for the summary` : '';
  return `${counted(tokens, 'token')}${unseen}, billed ${dollars(cost - summaryCost)}${summary}`;
}

export class Inspector {
  readonly #history = new MessageBrowser(byId('history'), 'History');
  readonly #prompt = new MessageBrowser(byId('prompt'), 'Prompt');
  #save = (): void => {};

  constructor() {
    byId('download').addEventListener('click', () => this.#save());
  }

  show(inspected: Inspected): void {
    const { step, prompt: { report } } = inspected;
    byId('panes').hidden = false;
    byId('decision').replaceChildren(...describeDecision(report, step.cacheMiss && tag('○ Cache miss', 'marker'), step.blind && tag('Blind step', 'bad')));
    byId('missing').replaceChildren(...explainLosses(step.missing, (index) => this.#history.open(index)));
    this.#showHistory(inspected);
    this.#showRequest(inspected);
  }

  showFailure(text: string): void {
    byId('panes').hidden = true;
    byId('missing').replaceChildren();
    byId('decision').replaceChildren(element('p', { class: 'reason' }, inPageWords(text)));
  }

  #showHistory({ transcript, step, wholeTokens, lifetimes, prompt: { report } }: Inspected): void {
    byId('history-size').textContent = `${counted(step.upTo, 'message')}, ${counted(wholeTokens, 'token')} if sent whole`;
    byId('lifetimes').replaceChildren(...lifetimeBar(lifetimes));
    this.#history.show(historyItems(transcript.messages, lifetimes, report, step), step.missing[0]?.heldBy.index ?? report.recalled[0]?.index ?? lifetimes.length - 1);
  }

  #showRequest({ transcript: { tools }, turn, step, prompt: { system, messages, report } }: Inspected): void {
    byId('prompt-size').textContent = describeSize(step);
    const [bar, shares] = shareBar([
      { label: 'From the cache', tone: 'cached', tokens: step.cachedTokens },
      { label: 'Not cached', tone: 'fresh', tokens: step.tokens - step.cachedTokens },
    ]);
    shares.append(element('li', { class: 'aside' }, report.markers.length > 0 ? `◆ Markers on ${report.markers.toSorted((a, b) => a - b).join(', ')}` : 'No cache markers'));
    byId('cache-use').replaceChildren(bar, shares);
    showPrompt(this.#prompt, { system, tools, messages, report });
    this.#save = () => saveJson(`turn-${turn + 1}.json`, { system, tools, messages });
  }
}
