// One turn: the decision, the history by lifetime, and the request that would be sent.
import type { Removed, Sorted } from 'context-compactor';
import type { ReplayTurn, Transcript } from 'context-compactor/replay';
import { describeDecision } from '../decision.ts';
import { byId, element, saveJson, tag } from '../dom.ts';
import { MessageBrowser, type Item } from '../messages/browser.ts';
import { showPrompt } from '../messages/prompt.ts';
import { shareBar } from '../share-bar.ts';
import { counted, dollars } from '../wording.ts';
import type { ResultOf } from './worker-client.ts';

const LIFETIMES: Record<Sorted['category'], string> = { pinned: 'Pinned', summarize: 'Summarize', drop: 'Drop', recent: 'Recent' };

function historyItem(value: unknown, { index, category, reason, tokens }: Sorted, removal: Removed | undefined): Item {
  const fate = removal ? ` It was ${removal.how}; recall it as ${removal.ref}.` : '';
  const tags: Item['tags'] = [[LIFETIMES[category], category]];
  if (removal) tags.unshift([removal.how === 'condensed' ? 'removed' : removal.how, 'plain']);
  return { value, index, tags, tone: `${category}${removal ? ' removed' : ''}`, note: `${LIFETIMES[category]}: ${reason}. ${counted(tokens, 'token')}.${fate}` };
}

export class Inspector {
  readonly #history = new MessageBrowser(byId('history'), 'History');
  readonly #prompt = new MessageBrowser(byId('prompt'), 'Prompt');
  #save = (): void => {};

  constructor() {
    byId('download').addEventListener('click', () => this.#save());
  }

  show(transcript: Transcript, turn: number, step: ReplayTurn, { prompt, lifetimes }: ResultOf<'inspect'>): void {
    const { system, messages, report } = prompt;
    const { tools } = transcript;
    byId('panes').hidden = false;
    byId('decision').replaceChildren(...describeDecision(report,
      step.cacheMiss && tag('○ Cache miss', 'marker'),
      step.blind && tag('Blind step: the agent next quoted something that was removed', 'bad')));

    const removals = new Map(report.removed.map((removal) => [removal.index, removal]));
    const tokensOf = (category: string): number => lifetimes.reduce((sum, sorted) => sum + (sorted.category === category ? sorted.tokens : 0), 0);
    byId('history-size').textContent = `${counted(step.upTo, 'message')}, ${removals.size} removed or changed`;
    byId('lifetimes').replaceChildren(...shareBar(Object.entries(LIFETIMES).map(([tone, label]) => ({ label, tone, tokens: tokensOf(tone) }))));
    this.#history.show(lifetimes.map((sorted) => historyItem(transcript.messages[sorted.index], sorted, removals.get(sorted.index))), lifetimes.length - 1);

    byId('prompt-size').textContent = `${counted(messages.length, 'message')}, ${counted(step.tokens, 'token')}, ${dollars(step.cost)}`;
    const [bar, shares] = shareBar([
      { label: 'From the cache', tone: 'cached', tokens: step.cachedTokens },
      { label: 'Not cached', tone: 'fresh', tokens: step.tokens - step.cachedTokens },
    ]);
    shares.append(element('li', { class: 'aside' }, report.markers.length > 0 ? `◆ Markers on ${report.markers.toSorted((a, b) => a - b).join(', ')}` : 'No cache markers'));
    byId('cache-use').replaceChildren(bar, shares);
    showPrompt(this.#prompt, { system, tools, messages, report });
    this.#save = () => saveJson(`turn-${turn + 1}.json`, { system, tools, messages });
  }

  showFailure(text: string): void {
    byId('panes').hidden = true;
    byId('decision').replaceChildren(element('p', { class: 'reason' }, text));
  }
}
