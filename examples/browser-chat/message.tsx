import type { FinishReason } from 'ai';
import type { Removed } from 'context-compactor';
import { useState } from 'react';
import type { ChatMessage } from './saved-chat.ts';

export type Fate = Removed['how'] | 'recalled';

interface Props {
  message: ChatMessage;
  /** What the last request did with it, unless it was sent whole. */
  fate: Fate | undefined;
  /** The earlier messages that were brought back for this one. */
  recalled: ChatMessage[];
  isArriving: boolean;
  isLocked: boolean;
  onEdit(text: string): void;
  onRegenerate(): void;
}

const FATES = { condensed: 'Condensed', shortened: 'Sent only in part', mended: 'Mended', recalled: 'Recalled for your last message' };
const EARLY_ENDS: Partial<Record<FinishReason, string>> = { length: 'at the length limit', 'content-filter': "by the provider's content filter" };

const textOf = ({ parts }: ChatMessage) => parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

export function Message({ message, fate, recalled, isArriving, isLocked, onEdit, onRegenerate }: Props) {
  const [edited, setEdited] = useState<string>();
  const { id, role, metadata } = message;
  const text = textOf(message);
  const isCutOff = role === 'assistant' && !isArriving && metadata?.finishReason !== 'stop';

  if (edited !== undefined) {
    const save = () => {
      onEdit(edited);
      setEdited(undefined);
    };
    return (
      <li className="user editing">
        <textarea aria-label="Edited text" rows={3} autoFocus value={edited} onChange={(event) => setEdited(event.target.value)} />
        <footer>
          <small>Saving replaces all that follows.</small>
          <button onClick={() => setEdited(undefined)}>Cancel</button>
          <button disabled={isLocked || !edited.trim()} onClick={save}>Save</button>
        </footer>
      </li>
    );
  }
  return (
    <li id={id} className={role} data-fate={fate}>
      <p>{text || '…'}</p>
      {recalled.length > 0 && (
        <details>
          <summary>Recalled {recalled.length} earlier {recalled.length === 1 ? 'message' : 'messages'}</summary>
          {recalled.map((earlier) => <a key={earlier.id} href={`#${earlier.id}`}>{textOf(earlier)}</a>)}
        </details>
      )}
      <footer>
        {isCutOff && <small className="problem">Cut off {EARLY_ENDS[metadata?.finishReason ?? 'other'] ?? 'before its end'}</small>}
        {fate && <small className="fate">{FATES[fate]}</small>}
        {role === 'user' ? <button disabled={isLocked} onClick={() => setEdited(text)}>Edit</button> : <button disabled={isLocked} onClick={onRegenerate}>Regenerate</button>}
      </footer>
    </li>
  );
}
