import type { Report } from 'context-compactor';
import type { Item, MessageBrowser } from './browser.ts';
import { readable } from './readable.ts';

export interface Prompt {
  system?: unknown;
  tools?: unknown;
  messages: unknown[];
  report: Report;
}

/** Lists a request in the order that the model reads it, and opens what it recalls, or its record, or else its last message. */
export function showPrompt(browser: MessageBrowser, { system, tools, messages, report }: Prompt): void {
  const preamble: Item[] = [];
  if (tools) preamble.push({ value: tools, speaker: 'tools', tags: [], note: 'The tool definitions, sent beside the messages.' });
  if (system) preamble.push({ value: system, speaker: 'system', tags: [], note: 'The system prompt, sent beside the messages.' });
  const recordAt = report.record.text ? messages.findIndex((message) => readable(message).text.includes(report.record.text)) : -1;
  const holdsReminder = (message: unknown): boolean => report.record.reminders.some((reminder) => readable(message).text.includes(reminder));
  const items = messages.map((value, index): Item => {
    const item: Item = { value, index, tags: [], note: `Message ${index} of the request.` };
    if (index === recordAt) {
      item.tone = 'record';
      item.tags.push(['Record', 'accent']);
      item.note = 'The record that stands in for the turns that were removed.';
    }
    if (item.tone !== 'record' && holdsReminder(value)) {
      item.tone = 'recalled';
      item.tags.push(['↩ Brought back', 'good']);
      item.note = 'Removed text that was brought back word for word, because this turn returned to it.';
    }
    if (report.markers.includes(index)) {
      item.tags.push(['◆ Cache marker', 'marker']);
      item.note += ' The provider is asked to cache up to here.';
    }
    return item;
  });
  const recalledAt = report.recalled.length > 0 ? items.findLastIndex(({ tone }) => tone === 'recalled') : -1;
  const opened = [recalledAt, recordAt].find((index) => index >= 0) ?? messages.length - 1;
  browser.show([...preamble, ...items], preamble.length + opened);
}
