import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport, type UIMessage } from 'ai';
import { createCompactor, type Report, type SummarizeRequest } from 'context-compactor';
import { useState } from 'react';

export type ChatMessage = UIMessage<{ usage?: unknown }>;

async function summarize({ prompt, maxTokens, signal }: SummarizeRequest) {
  const response = await fetch('/api/summarize', { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ prompt, maxTokens }), signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// The threshold is tiny, so that a short chat compacts. `reserveTokens` is room for the server's system prompt.
const newCompactor = () => createCompactor({ format: 'ai-sdk-ui', model: 'claude-sonnet-4-6', threshold: 1_500, reserveTokens: 50, summarize });

/** `useChat`, whose `messages` stay whole while each request carries the compacted ones. */
export function useCompactedChat() {
  const [compactor] = useState(newCompactor);
  const [report, setReport] = useState<Report>();
  const chat = useChat<ChatMessage>({
    transport: new DefaultChatTransport({
      async prepareSendMessagesRequest({ messages: history }) {
        const { messages, report } = await compactor.compact(history);
        setReport(report);
        return { body: { messages } };
      },
    }),
    onFinish: ({ message }) => message.metadata?.usage && compactor.observe(message.metadata.usage),
  });
  return { ...chat, report };
}
