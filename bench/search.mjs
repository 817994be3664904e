// Times a turn that searches a synthetic chat of 100,000 tokens and brings passages back, from stored state.
// Usage: node bench/search.mjs
import assert from 'node:assert/strict';
import { createCompactor } from 'context-compactor';
import { o200k } from 'context-compactor/o200k';
import { assistantChat } from '../tests/chat/assistant-chat.mjs';
import { time } from './speed/measure.mjs';

const TOKENS = 100_000;
const TARGET = 10;
const ROUNDS = 21;
const OPTIONS = { format: 'openai-chat', model: 'claude-sonnet-4-6', maxTokens: TOKENS / 4 };
const FACT = 'The spare key to the boathouse hangs behind the barometer.';
const QUESTION = 'Where did you say the key to the boathouse was?';

const replies = assistantChat(1, 80).messages.map(({ content }) => content);
const cyrillic = (text) => text.replace(/[a-z]/gi, (letter) => String.fromCharCode(0x430 + (letter.toLowerCase().charCodeAt(0) - 97)));
const ideographs = (text) => text.replace(/(\w)(\w?)\w* ?/g, (word, first, second) => String.fromCharCode(0x4e00 + first.charCodeAt(0) * 9, 0x5e00 + (second.charCodeAt(0) || 0) * 9 + word.length)).replaceAll('.', '。');
const CHATS = {
  'long replies': { texts: replies, spell: String },
  'short turns': { texts: replies.flatMap((text) => text.split('\n\n')), spell: String },
  'in Cyrillic letters': { texts: replies, spell: cyrillic },
  'in ideographs': { texts: replies, spell: ideographs },
};

function chatOf({ texts, spell }) {
  const history = [];
  for (let tokens = 0; tokens < TOKENS || history.length % 2 === 0; tokens += o200k.count(history.at(-1).content)) {
    const content = spell(history.length === 21 ? FACT : texts[history.length % texts.length]);
    history.push({ role: history.length % 2 ? 'assistant' : 'user', content });
  }
  return history;
}

/** Making the compactor and taking its state are included. */
async function multiple(history, state, isSearching) {
  const [json, saved] = [JSON.stringify(history), JSON.stringify(state)];
  const parse = () => ({ history: JSON.parse(json), state: JSON.parse(saved) });
  const turn = async (stored) => {
    const compactor = createCompactor({ ...OPTIONS, state: stored.state });
    return [(await compactor.compact(stored.history, { now: 1 })).report, compactor.state];
  };
  const [report] = await turn(parse());
  assert.deepEqual([report.compacted, report.recalled.length > 0], [false, isSearching]);
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push({ ms: await time(turn, parse, 1), stringifyMs: await time((stored) => JSON.stringify(stored.history), parse, 1) });
  // The quickest round of each is the one that other processes disturbed least.
  const quickest = (key) => Math.min(...rounds.map((round) => round[key]));
  return { ms: quickest('ms'), times: quickest('ms') / quickest('stringifyMs') };
}

const rows = {};
// The first time round only warms the module up.
for (const [name, chat] of [...Object.entries(CHATS), ...Object.entries(CHATS)]) {
  const history = chatOf(chat);
  const compactor = createCompactor(OPTIONS);
  await compactor.compact(history, { now: 0 });
  const turnWith = (content, isSearching) => multiple([...history, { role: 'assistant', content: 'I see.' }, { role: 'user', content }], compactor.state, isSearching);
  const [searching, plain] = [await turnWith(chat.spell(QUESTION), true), await turnWith('ok', false)];
  rows[name] = { messages: history.length, ms: +searching.ms.toFixed(2), 'times stringify': +searching.times.toFixed(1), 'with no search': +plain.times.toFixed(1), target: TARGET };
}
console.table(rows);
