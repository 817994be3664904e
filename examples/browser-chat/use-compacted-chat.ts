import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import { CompactorError, createCompactor, isContextOverflow, type CompactOptions, type SummarizeRequest } from 'context-compactor';
import { useEffect, useRef, useState } from 'react';
import { loadChat, saveChat, type ChatMessage } from './saved-chat.ts';

async function summarize({ prompt, maxTokens, signal }: SummarizeRequest) {
  const response = await fetch('/api/summarize', { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ prompt, maxTokens }), signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** `useChat`, whose `messages` stay whole while each request carries the compacted ones. */
export function useCompactedChat() {
  const [saved] = useState(loadChat);
  const [report, setReport] = useState(saved.report);
  const [isCompacting, setCompacting] = useState(false);
  const [isSaved, setSaved] = useState(true);
  const [compactor] = useState(() => createCompactor({
    format: 'ai-sdk-ui',
    model: 'claude-sonnet-4-6',
    summaryModel: 'claude-haiku-5-5',
    maxTokens: 6_000,
    reserveTokens: 50,
    summarize,
    onCompaction: ({ phase }) => setCompacting(phase === 'start'),
    state: saved.state,
  }));
  const latest = useRef<{ controller: AbortController; overflow: unknown }>(undefined);

  async function compact(history: ChatMessage[], options: CompactOptions) {
    latest.current = { controller: new AbortController(), overflow: options.overflow };
    try {
      const request = await compactor.compact(history, { ...options, signal: latest.current.controller.signal });
      setReport(request.report);
      return request;
    } catch (error) {
      // The provider's own words say more than ours about a limit that only it knows.
      throw error instanceof CompactorError ? (options.overflow ?? error) : error;
    }
  }

  const chat = useChat<ChatMessage>({
    messages: saved.messages,
    transport: new DefaultChatTransport({
      async prepareSendMessagesRequest({ messages: history, requestMetadata: overflow }) {
        const { messages } = await compact(history, { overflow });
        return { body: { messages } };
      },
    }),
    onFinish({ message, messages }) {
      // A request that failed or was stopped may leave a reply with nothing in it.
      if (!message.parts.some((part) => part.type === 'text' && part.text)) chat.setMessages(messages.filter(({ id }) => id !== message.id));
      else if (message.metadata?.finishReason === 'stop') compactor.observe(message.metadata.usage);
    },
  });
  const { messages, status, error, regenerate } = chat;

  // A request that the provider finds too long is sent once more, with less.
  useEffect(() => {
    if (isContextOverflow(error) && !latest.current?.overflow) void regenerate({ metadata: error });
  }, [error, regenerate]);

  useEffect(() => {
    if (status !== 'streaming') setSaved(saveChat({ messages, state: compactor.state, report }));
  }, [messages, status, report, compactor]);

  return {
    ...chat,
    report,
    isCompacting,
    isSaved,
    compactNow: (focus: string) => compact(messages, { force: true, instructions: focus || undefined }),
    stop() {
      latest.current?.controller.abort();
      return chat.stop();
    },
  };
}
