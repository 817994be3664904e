// What each recorded action took from the history, and whether a prompt still holds it.
import { linesIn, namesIn, stringsIn } from './text.mjs';

/** @typedef {{ text: string, sources: import('./text.mjs').View[] }} Need */

const ANCHOR_KEY = /^(old|search)/i;
/** In these the agent tells its user why it makes the call. */
const REMARK_KEY = /^(description|explanation|justification|reason)$/;

/** A reply's arguments or, for an agent without tool calls, its code blocks. Its remarks do not count. */
function actionsOf({ content, tool_calls: calls }, isToolless) {
  if (calls) return calls.flatMap((call) => stringsIn(call.function.arguments)).filter(([key]) => !REMARK_KEY.test(key));
  return isToolless ? content.split('```').filter((_, index) => index % 2 === 1).map((block) => ['', block.replace(/^\w*\n/, '').trim()]) : [];
}

/** A one-line command counts by its names alone. */
const quotesIn = ([key, text]) => [...namesIn(text), ...(text.includes('\n') || ANCHOR_KEY.test(key) ? linesIn(text) : [])];

/**
 * @param {import('./chat.mjs').Run} run
 * @param {import('./text.mjs').Views} views
 * @returns {Need[][]} For each step.
 */
export function needsOf({ messages, steps, tools }, views) {
  const isToolless = messages.every((message) => !message.tool_calls);
  const sources = new Map();
  let indexed = 0;
  return steps.map(({ sent }) => {
    for (const view of messages.slice(indexed, sent).map((message) => views.of(message))) {
      for (const text of new Set([...namesIn(view.text), ...linesIn(view.text)])) {
        if (sources.has(text)) sources.get(text).push(view);
        else sources.set(text, [view]);
      }
    }
    indexed = sent;
    const quotes = [...new Set(actionsOf(messages[sent], isToolless).flatMap(quotesIn))];
    return quotes.filter((text) => sources.has(text) && !tools.includes(text)).map((text) => ({ text, sources: sources.get(text) }));
  });
}

/** @param {Need[]} needs @param {import('./text.mjs').View[]} prompt */
export function isBlind(needs, prompt) {
  const held = new Set(prompt);
  return needs.some(({ text, sources }) => !sources.some((source) => held.has(source)) && !prompt.some((view) => view.text.includes(text)));
}
