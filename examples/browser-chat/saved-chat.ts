// Keeps the chat across a reload. Each tab has its own, so two tabs never overwrite each other.
import type { FinishReason, UIMessage } from 'ai';
import type { CompactorState, Report } from 'context-compactor';

export type ChatMessage = UIMessage<{ usage?: unknown; finishReason?: FinishReason }>;

export interface SavedChat {
  messages: ChatMessage[];
  /** Stored with the messages, so that a reload buys no summary again and keeps the provider's cache. */
  state?: CompactorState;
  report?: Report;
}

const KEY = 'chat';

export const loadChat = (): SavedChat => JSON.parse(sessionStorage.getItem(KEY) ?? '{ "messages": [] }');

/** Says whether the browser had room for it. */
export function saveChat(chat: SavedChat): boolean {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(chat));
    return true;
  } catch {
    return false;
  }
}

export const forgetChat = (): void => sessionStorage.removeItem(KEY);
