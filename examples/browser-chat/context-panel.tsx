import type { Report } from 'context-compactor';
import { useState } from 'react';

interface Props {
  report: Report | undefined;
  isCompacting: boolean;
  isLocked: boolean;
  onCompact(focus: string): Promise<{ report: Report }>;
}

const figure = (count: number) => count.toLocaleString('en');

function Meter({ tokens, threshold, maxTokens }: Report) {
  return (
    <div className="meter">
      <meter aria-label="Context used" value={tokens} high={threshold} optimum={0} max={maxTokens} />
      <span style={{ left: `${(100 * threshold) / maxTokens}%` }} />
    </div>
  );
}

function describe({ tokens, threshold, maxTokens, removed }: Report) {
  const condensed = removed.filter(({ how }) => how === 'condensed').length;
  const size = `${figure(tokens)} of ${figure(maxTokens)} tokens${threshold < maxTokens ? `; compacts by ${figure(threshold)}` : ''}.`;
  return condensed > 0 ? `${size} ${figure(condensed)} ${condensed === 1 ? 'message' : 'messages'} condensed.` : size;
}

/** How full the model's context is, what it reads in place of the condensed messages, and a way to compact it now. */
export function ContextPanel({ report, isCompacting, isLocked, onCompact }: Props) {
  const [focus, setFocus] = useState('');
  // Tied to a report, so that it goes away with the next request.
  const [outcome, setOutcome] = useState<{ text: string; report: Report | undefined }>();
  if (!report) return <p role="status">You see every message. The model is sent the compacted history.</p>;

  async function compactNow() {
    try {
      const { report: after } = await onCompact(focus.trim());
      setOutcome({ report: after, text: after.compacted ? `Compacted from ${figure(after.tokensBefore)} to ${figure(after.tokens)} tokens.` : `Not compacted. ${after.reason}` });
    } catch (error) {
      setOutcome({ report, text: `Not compacted. ${(error as Error).name === 'AbortError' ? 'You stopped it.' : (error as Error).message}` });
    }
  }

  return (
    <>
      <Meter {...report} />
      <p role="status">{isCompacting ? 'Compacting the earlier messages…' : describe(report)}</p>
      <form onSubmit={(event) => { event.preventDefault(); void compactNow(); }}>
        <input aria-label="Focus" placeholder="Focus on… (optional)" value={focus} onChange={(event) => setFocus(event.target.value)} />
        <button disabled={isLocked}>Compact now</button>
      </form>
      {outcome?.report === report && <p className="outcome" aria-live="polite">{outcome.text}</p>}
      {report.warnings.map((warning) => <p key={warning} className="warning">{warning.replace(/^\w+: /, '')}</p>)}
      {report.record.text && (
        <details>
          <summary>What the model reads in their place</summary>
          <pre>{[report.record.text, ...report.record.reminders].join('\n\n')}</pre>
        </details>
      )}
    </>
  );
}
