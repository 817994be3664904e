import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { useCompactedChat, type ChatMessage } from './use-compacted-chat.ts';

const textOf = ({ parts }: ChatMessage) => parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

function Chat() {
  const { messages, sendMessage, regenerate, status, error, report } = useCompactedChat();
  const [draft, setDraft] = useState('');
  const [editing, setEditing] = useState<string>();
  const busy = status === 'submitted' || status === 'streaming';
  const removed = new Map(report?.removed.map(({ index, how }) => [index, how]));
  useEffect(() => void document.querySelector('li:last-child')?.scrollIntoView(false), [messages]);

  function edit(message?: ChatMessage) {
    setEditing(message?.id);
    setDraft(message ? textOf(message) : '');
    document.querySelector('input')?.focus();
  }

  function send() {
    void sendMessage({ text: draft, messageId: editing });
    edit(undefined);
  }

  return (
    <main aria-busy={busy}>
      <header>
        <h1>A chat that compacts</h1>
        <p role="status">
          {report ? `The last request was ${report.tokens.toLocaleString('en')} tokens, with ${removed.size} messages condensed.` : 'You see every message. The model is sent the compacted history.'}
        </p>
        {report?.record.text && (
          <details>
            <summary>What the model reads in their place</summary>
            <pre>{report.record.text}</pre>
          </details>
        )}
      </header>
      <ol>
        {messages.map((message, index) => (
          <li key={message.id} className={message.role} data-removed={removed.get(index)}>
            <p>{textOf(message)}</p>
            <small>{removed.get(index)}</small>
            {message.role === 'user' ? (
              <button disabled={busy} onClick={() => edit(message)}>Edit</button>
            ) : (
              <button disabled={busy || Boolean(editing)} onClick={() => regenerate({ messageId: message.id })}>Regenerate</button>
            )}
          </li>
        ))}
      </ol>
      {error && <p role="alert">{error.message}</p>}
      <form onSubmit={(event) => { event.preventDefault(); send(); }}>
        <input aria-label="Message" placeholder="Write a message" autoFocus value={draft} onChange={(event) => setDraft(event.target.value)} />
        {editing && <button type="button" onClick={() => edit(undefined)}>Cancel</button>}
        <button disabled={busy || !draft.trim()}>{editing ? 'Save' : 'Send'}</button>
      </form>
    </main>
  );
}

createRoot(document.getElementById('root')!).render(<Chat />);
