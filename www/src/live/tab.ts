// Wires the live tab's forms to a conversation.
import type { Compacted, Metrics, Policy } from 'context-compactor';
import { describeDecision } from '../decision.ts';
import { byId, element, setAlert } from '../dom.ts';
import { MessageBrowser } from '../messages/browser.ts';
import { showPrompt } from '../messages/prompt.ts';
import { fillPolicySelect } from '../policies.ts';
import { dollars, grouped, messageOf, percent } from '../wording.ts';
import { Exchange, clearLog } from './chat-log.ts';
import { Conversation, type ChatSettings } from './conversation.ts';
import type { ChatMessage } from './endpoint.ts';

const field = (id: string): HTMLInputElement => byId(id);

function readSettings(): ChatSettings {
  const text = (id: string): string => field(id).value.trim();
  return {
    endpoint: { baseUrl: text('base-url'), key: text('api-key') },
    model: text('chat-model'),
    callbackModel: text('callback-model') || text('chat-model'),
    system: text('system-prompt'),
    policy: text('live-policy') as Policy,
    maxTokens: field('live-ceiling').valueAsNumber,
    threshold: field('live-threshold').valueAsNumber || undefined,
    force: field('force').checked,
  };
}

function showMetrics({ turns, compactionCount, cacheHitRate, cost }: Metrics): void {
  const figures = {
    Tokens: grouped(turns.at(-1)?.tokens ?? 0),
    Compactions: grouped(compactionCount),
    'Cache hits': percent(cacheHitRate),
    'Input cost': cost ? dollars(cost.total) : 'No prices',
  };
  byId('live-figures').replaceChildren(...Object.entries(figures).map(([name, value]) => element('div', {}, element('dt', {}, name), element('dd', {}, value))));
}

function showDetails(isShown: boolean): void {
  byId('request-details').hidden = !isShown;
  byId('no-request').hidden = isShown;
}

export function startLiveTab(): void {
  const [composer, draft] = [byId<HTMLFormElement>('composer'), byId<HTMLTextAreaElement>('draft')];
  const browser = new MessageBrowser(byId('live-prompt'), 'Sent prompt');
  let conversation = new Conversation();
  let sending: AbortController | undefined;

  function setSending(controller: AbortController | undefined): void {
    sending = controller;
    byId('stop').hidden = !controller;
    for (const id of ['send', 'new-chat']) field(id).disabled = Boolean(controller);
  }

  function showRequest(exchange: Exchange, request: Compacted<ChatMessage>): void {
    const { compacted, tokens, tokensBefore } = request.report;
    if (compacted) exchange.showEvent(`▼ Compacted from ${grouped(tokensBefore)} to ${grouped(tokens)} tokens`);
    showDetails(true);
    byId('live-decision').replaceChildren(...describeDecision(request.report));
    showPrompt(browser, request);
  }

  async function send(text: string): Promise<void> {
    const [controller, exchange] = [new AbortController(), new Exchange(text)];
    setSending(controller);
    setAlert('live-error');
    draft.value = '';
    draft.focus();
    try {
      showMetrics(await conversation.send(text, readSettings(), {
        onCallback: (name, reply) => exchange.showCallback(name, reply),
        onRequest: (request) => showRequest(exchange, request),
        onText: (reply) => exchange.showReply(reply),
      }, controller.signal));
      exchange.finish();
      field('force').checked = false;
    } catch (error) {
      exchange.remove();
      draft.value = [text, draft.value].filter(Boolean).join('\n');
      if (controller.signal.aborted) draft.focus();
      else setAlert('live-error', messageOf(error));
    } finally {
      setSending(undefined);
    }
  }

  composer.addEventListener('submit', (event) => {
    event.preventDefault();
    if (!sending && draft.value.trim() && byId<HTMLFormElement>('endpoint').reportValidity()) void send(draft.value.trim());
  });
  draft.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });
  byId('stop').addEventListener('click', () => sending?.abort());
  byId('new-chat').addEventListener('click', () => {
    conversation = new Conversation();
    clearLog();
    showDetails(false);
    byId('live-figures').replaceChildren();
    setAlert('live-error');
  });
  fillPolicySelect(byId('live-policy'));
  setSending(undefined);
}
