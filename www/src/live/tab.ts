// Wires the live tab's forms to a conversation.
import { CompactorError, type Policy, type Report } from 'context-compactor';
import { byId, setAlert } from '../dom.ts';
import { fillPolicySelect } from '../policies.ts';
import { counted, grouped, inPageWords, messageOf } from '../wording.ts';
import { Exchange, clearLog } from './chat-log.ts';
import { Conversation, type ChatSettings } from './conversation.ts';
import type { ChatMessage } from './endpoint.ts';
import { LastRequest } from './last-request.ts';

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

/** What the person chatting should know about a request. */
function* eventsOf({ compacted, tokens, tokensBefore, removed, recalled }: Report, history: ChatMessage[]): Generator<string> {
  if (compacted) yield `▼ Compacted from ${grouped(tokensBefore)} to ${grouped(tokens)} tokens`;
  if (recalled.length > 0) yield `↩ Brought back text from ${counted(recalled.length, 'earlier message')}`;
  if (removed.some(({ index, how }) => index === history.length - 1 && how === 'shortened')) yield 'Your message is too long for the ceiling, so the model was sent only part of it.';
}

export function startLiveTab(): void {
  const [composer, draft] = [byId<HTMLFormElement>('composer'), byId<HTMLTextAreaElement>('draft')];
  const lastRequest = new LastRequest();
  let conversation = new Conversation();
  let sending: AbortController | undefined;
  const canSend = (): boolean => !sending && byId<HTMLFormElement>('endpoint').reportValidity();

  function setSending(controller: AbortController | undefined): void {
    sending = controller;
    byId('stop').hidden = !controller;
    for (const id of ['send', 'new-chat']) field(id).disabled = Boolean(controller);
  }

  async function send(text: string): Promise<void> {
    const [controller, exchange] = [new AbortController(), new Exchange(text)];
    const retry = (): void => {
      if (!canSend()) return;
      conversation.rewind();
      exchange.withdraw();
      void send(text);
    };
    setSending(controller);
    setAlert('live-error');
    draft.focus();
    try {
      const reply = await conversation.send(text, readSettings(), {
        onCallback: (name, answer) => exchange.showCallback(name, answer),
        onRequest(request, history) {
          field('force').checked = false;
          for (const event of eventsOf(request.report, history)) exchange.showEvent(event);
          lastRequest.show(request);
        },
        onText: (soFar) => exchange.showReply(soFar),
        onNotice: (notice) => exchange.showEvent(notice),
      }, controller.signal);
      exchange.showReply(reply.text);
      exchange.finish();
      if (reply.cutOff) exchange.showCutOff(reply.cutOff, retry);
    } catch (error) {
      exchange.withdraw();
      draft.value = [text, draft.value].filter(Boolean).join('\n');
      if (controller.signal.aborted) draft.focus();
      else setAlert('live-error', error instanceof CompactorError ? inPageWords(error.message) : messageOf(error));
    } finally {
      setSending(undefined);
      lastRequest.showTotals(conversation.metrics);
    }
  }

  composer.addEventListener('submit', (event) => {
    event.preventDefault();
    const text = draft.value.trim();
    if (!text || !canSend()) return;
    draft.value = '';
    void send(text);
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
    lastRequest.clear();
    setAlert('live-error');
  });
  fillPolicySelect(byId('live-policy'));
  setSending(undefined);
}
