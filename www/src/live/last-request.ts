import type { Compacted, Metrics } from 'context-compactor';
import { describeDecision } from '../decision.ts';
import { byId, element } from '../dom.ts';
import { MessageBrowser } from '../messages/browser.ts';
import { showPrompt } from '../messages/prompt.ts';
import { shareBar } from '../share-bar.ts';
import { dollars, grouped, percent } from '../wording.ts';
import type { ChatMessage } from './endpoint.ts';

function totalsOf({ compactionCount, cacheHitRate, cost }: Metrics): Record<string, string> {
  return {
    Compactions: grouped(compactionCount),
    'Cache hits': percent(cacheHitRate),
    'Input bill': cost ? dollars(cost.total) : 'No prices',
    ...(cost && { Uncompacted: dollars(cost.withoutCompaction) }),
  };
}

/** The panel beside the chat: the decision, how full the request was, the totals and the exact prompt. */
export class LastRequest {
  readonly #browser = new MessageBrowser(byId('live-prompt'), 'Sent prompt');

  show(request: Compacted<ChatMessage>): void {
    const { tokens, maxTokens } = request.report;
    this.#setShown(true);
    byId('live-decision').replaceChildren(...describeDecision(request.report));
    byId('live-meter').replaceChildren(...shareBar([
      { label: 'Tokens sent', tone: 'record', tokens },
      { label: 'Left under the ceiling', tone: 'free', tokens: maxTokens - tokens },
    ]));
    showPrompt(this.#browser, request);
  }

  showTotals(metrics: Metrics | undefined): void {
    const totals = Object.entries(metrics ? totalsOf(metrics) : {});
    byId('live-figures').replaceChildren(...totals.map(([name, value]) => element('div', {}, element('dt', {}, name), element('dd', {}, value))));
  }

  clear(): void {
    this.#setShown(false);
    this.showTotals(undefined);
  }

  #setShown(isShown: boolean): void {
    byId('request-details').hidden = !isShown;
    byId('no-request').hidden = isShown;
  }
}
