import { useRef, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { ContextPanel } from './context-panel.tsx';
import { Message, type Fate } from './message.tsx';
import { forgetChat } from './saved-chat.ts';
import { useCompactedChat } from './use-compacted-chat.ts';

function Chat({ onNewChat }: { onNewChat(): void }) {
  const { messages, sendMessage, regenerate, stop, status, error, report, isCompacting, isSaved, compactNow } = useCompactedChat();
  const [draft, setDraft] = useState('');
  const log = useRef<HTMLDivElement>(null);
  const isReplying = status === 'submitted' || status === 'streaming';
  const isBusy = isReplying || isCompacting;
  const isUnanswered = !isBusy && messages.at(-1)?.role === 'user';
  const fates = new Map<number, Fate>(report?.removed.map(({ index, how }) => [index, how]));
  for (const { index } of report?.recalled ?? []) fates.set(index, 'recalled');
  const recalled = messages.filter((_, index) => fates.get(index) === 'recalled');
  const lastAsked = messages.findLastIndex(({ role }) => role === 'user');

  function send() {
    if (isBusy || !draft.trim()) return;
    void sendMessage({ text: draft });
    setDraft('');
    // The log is laid out from its end, so this is the newest message.
    log.current?.scrollTo({ top: 0 });
  }

  return (
    <main aria-busy={isBusy}>
      <header>
        <h1>A chat that compacts</h1>
        <button disabled={isBusy || messages.length === 0} onClick={onNewChat}>New chat</button>
      </header>
      <section aria-label="Context">
        <ContextPanel report={report} isCompacting={isCompacting} isLocked={isBusy} onCompact={compactNow} />
      </section>
      <div className="log" ref={log}>
        <ol>
          {messages.map((message, index) => (
            <Message
              key={message.id}
              message={message}
              fate={fates.get(index)}
              recalled={index === lastAsked ? recalled : []}
              isArriving={isReplying && index === messages.length - 1}
              isLocked={isBusy}
              onEdit={(text) => void sendMessage({ text, messageId: message.id })}
              onRegenerate={() => void regenerate({ messageId: message.id })}
            />
          ))}
        </ol>
      </div>
      {!isSaved && <p className="problem">The browser has no room to store this chat, so a reload would lose the newest messages.</p>}
      {(error || isUnanswered) && (
        <p role="alert" className="problem">
          {error ? `The reply failed: ${error.message}` : 'Your last message has no reply.'} <button disabled={isBusy} onClick={() => void regenerate()}>Try again</button>
        </p>
      )}
      <form onSubmit={(event) => { event.preventDefault(); send(); }}>
        <input aria-label="Message" placeholder="Write a message" autoFocus value={draft} onChange={(event) => setDraft(event.target.value)} />
        {isBusy && <button type="button" onClick={() => void stop()}>Stop</button>}
        <button disabled={isBusy || !draft.trim()}>Send</button>
      </form>
    </main>
  );
}

function App() {
  const [chatNumber, setChatNumber] = useState(1);
  function startNewChat() {
    forgetChat();
    setChatNumber(chatNumber + 1);
  }
  return <Chat key={chatNumber} onNewChat={startNewChat} />;
}

createRoot(document.getElementById('root')!).render(<App />);
