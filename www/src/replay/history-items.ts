// The rows of a turn's history: each message's lifetime, and what became of it in the request.
import type { Removed, Report, Sorted } from 'context-compactor';
import type { ReplayTurn } from 'context-compactor/replay';
import type { Item } from '../messages/browser.ts';
import { readable } from '../messages/readable.ts';

export const LIFETIMES: Record<Sorted['category'], string> = { pinned: 'Pinned', summarize: 'Summarize', drop: 'Drop', recent: 'Recent' };

/** A shorter text could be in the record by chance, so it counts only where it ends a line. */
const SHORTEST_DISTINCT = 20;

const squeezed = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Gives a test of whether the record holds all of a message's text. */
function quotedIn(record: string): (message: unknown) => boolean {
  const [whole, lines] = [squeezed(record), record.split('\n').map((line) => line.replace(/(<\/[\w:]+>|["”\s])+$/, ''))];
  return (message) => {
    const { text } = readable(message);
    if (!text.trim() || text.length > record.length) return false;
    return text.length < SHORTEST_DISTINCT ? lines.some((line) => line.endsWith(text.trim())) : whole.includes(squeezed(text));
  };
}

function fateOf({ how, ref, index }: Removed, { recalled }: Report, isQuoted: boolean): { tag: string; note: string } {
  if (recalled.some((back) => back.index === index)) return { tag: '↩ brought back', note: `It was condensed, and this turn brought text back from it; recall it as ${ref}.` };
  if (how !== 'condensed') return { tag: how, note: `It was ${how}; recall it as ${ref}.` };
  return isQuoted ? { tag: 'quoted', note: `The record quotes it whole; recall it as ${ref}.` } : { tag: 'removed', note: `It was condensed; recall it as ${ref}.` };
}

/** The history that the turn sent, and then any reply that needed something missing. */
export function historyItems(messages: unknown[], lifetimes: Sorted[], report: Report, { missing }: ReplayTurn): Item[] {
  const removals = new Map(report.removed.map((removal) => [removal.index, removal]));
  const needed = new Set(missing.map(({ heldBy }) => heldBy.index));
  const isQuoted = quotedIn(report.record.text);
  const history = lifetimes.map(({ index, category, reason }): Item => {
    const removal = removals.get(index);
    const fate = removal && fateOf(removal, report, isQuoted(messages[index]));
    const tags: Item['tags'] = [[LIFETIMES[category], category]];
    if (fate) tags.unshift([fate.tag, 'plain']);
    if (needed.has(index)) tags.unshift(['Needed', 'bad']);
    return { value: messages[index], index, tags, tone: `${category}${fate ? ' removed' : ''}`, note: `${LIFETIMES[category]}: ${reason}. ${fate?.note ?? ''}`.trim() };
  });
  const replies = [...new Set(missing.map(({ neededBy }) => neededBy.index))].filter((index) => index >= lifetimes.length);
  return [...history, ...replies.map((index): Item => ({ value: messages[index], index, tags: [['The reply', 'bad']], note: 'What the model went on to say in the recorded run. It is not part of this request.' }))];
}
