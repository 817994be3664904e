// A synthetic coding run in any format: reads, commands and edits, with hardly a line repeated.
import { Conversation } from '../../tests/support/conversations.mjs';

const WORDS = 'order parser cache value request retry index ledger invoice window limit check total batch queue token'.split(' ');
const FILES = 60;
const TURNS_A_REQUEST = 25;

/**
 * @typedef {{ format: string, model?: string, system?: unknown, tools?: unknown, histories: (turn: number) => unknown[], turns: number }} Run
 * `histories` gives what the request of a turn is made from.
 */

/**
 * @param {string} format
 * @param {number} turns
 * @returns {Run}
 */
export function syntheticRun(format, turns) {
  const chat = new Conversation(format, { seed: turns });
  const { random } = chat;
  const word = () => random.pick(WORDS);
  const name = () => `${word()}_${word()}${random.int(0, 9)}`;
  const line = () => `${'  '.repeat(random.int(1, 3))}const ${name()} = await ${name()}(${word()}, "${word()} ${word()}");`;
  const code = (count) => Array.from({ length: count }, (_, nth) => (nth % 6 === 5 ? '}\n' : line())).join('\n');
  const prose = (count) => `${Array.from({ length: count }, word).join(' ')}.`;
  let last = { path: 'src/main.ts', text: code(4) };
  const calls = [
    () => {
      last = { path: `src/${WORDS[random.int(0, 5)]}/part${random.int(1, FILES / 6)}.ts`, text: code(random.int(20, 120)) };
      return { input: { path: last.path, offset: random.int(1, 900) }, result: last.text };
    },
    () => ({ name: 'run', input: { command: `npm test -- ${last.path}` }, result: Array.from({ length: random.int(2, 30) }, () => `ok ${prose(7)}`).join('\n') }),
    () => ({ name: 'edit_file', input: { path: last.path, old_text: last.text.split('\n').slice(1, 4).join('\n'), new_text: code(8) }, result: 'Done.' }),
  ];
  const ends = [];
  for (let turn = 0; turn < turns; turn++) {
    if (turn % TURNS_A_REQUEST === 0) chat.user(prose(30));
    ends.push(chat.events.length);
    if (turn % TURNS_A_REQUEST === TURNS_A_REQUEST - 1) chat.answer(prose(60));
    else chat.step({ text: prose(15), calls: [chat.call({ size: 0, ...calls[random.pick([0, 0, 1, 1, 2])]() })] });
  }
  // As after any store: flat strings that share nothing.
  const events = JSON.parse(JSON.stringify(chat.events));
  const histories = (turn) => Object.assign(chat, { events: events.slice(0, ends[turn]) }).history;
  return { format, model: chat.model, histories, turns };
}

/**
 * @param {{ format: string, model?: string, system?: unknown, tools?: unknown, messages: unknown[], calls?: { upTo: number }[] }} transcript
 * @returns {Run}
 */
export function recordedRun({ format, model, system, tools, messages, calls }) {
  const lengths = [...new Set((calls ?? []).map((call) => call.upTo))];
  return { format, model, system, tools, turns: lengths.length, histories: (turn) => messages.slice(0, lengths[turn]) };
}
