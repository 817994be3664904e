// A synthetic coding agent. It reads widely, works on a few files, comes back to earlier ones, and runs noisy commands.
import { createHash } from 'node:crypto';

const NOUNS = ['invoice', 'ledger', 'refund', 'tariff', 'basket', 'courier', 'parcel', 'voucher', 'account', 'receipt', 'depot', 'quota'];
const VERBS = ['load', 'check', 'merge', 'round', 'split', 'store', 'price', 'audit'];
const STEPS = 120;
const FILES_IN_HAND = 3;

const capital = (word) => word[0].toUpperCase() + word.slice(1);

class Agent {
  messages = [{ role: 'user', content: 'Round every amount to whole cents, and keep the tests passing.' }];
  /** Newest last. */
  #worked = [];
  #files = 0;
  #draws = 0;
  #seed;

  constructor(seed) {
    this.#seed = seed;
  }

  below(limit) {
    return createHash('sha1').update(`${this.#seed} ${this.#draws++}`).digest().readUInt32LE() % limit;
  }

  #pick(items) {
    return items[this.below(items.length)];
  }

  #name() {
    return `${this.#pick(VERBS)}${capital(this.#pick(NOUNS))}${this.below(1000)}`;
  }

  #act(name, input, result) {
    const id = `call_${this.messages.length}`;
    const call = { id, type: 'function', function: { name, arguments: JSON.stringify(input) } };
    this.messages.push({ role: 'assistant', content: null, tool_calls: [call] }, { role: 'tool', tool_call_id: id, content: result });
  }

  read() {
    const lines = Array.from({ length: 8 + this.below(16) }, () => [
      `export function ${this.#name()}(entry: Entry): number {`,
      `  const amount = ${this.#name()}(entry.lines, ${this.below(100)});`,
      `  return amount * rates.${this.#name()};`,
      '}',
    ]).flat();
    const file = { path: `src/${this.#pick(NOUNS)}_${this.#files++}.ts`, lines };
    this.#act('read_file', { path: file.path }, lines.join('\n'));
    return file;
  }

  startOnFile() {
    this.#worked.push(this.read());
    this.edit(this.#worked.at(-1));
  }

  editInHand() {
    this.edit(this.#pick(this.#worked.slice(-FILES_IN_HAND)));
  }

  editEarlier() {
    const [file] = this.#worked.splice(this.below(this.#worked.length), 1);
    this.#worked.push(file);
    this.edit(file);
  }

  edit({ path, lines }) {
    const index = 4 * this.below(lines.length / 4) + 1;
    const before = lines[index];
    lines[index] = `  const amount = roundCents(${this.#name()}(entry.lines));`;
    this.#act('edit_file', { path, old_string: before, new_string: lines[index] }, 'The file was updated.');
  }

  runTests() {
    const lines = Array.from({ length: 60 + this.below(120) }, () => `PASS ${this.#pick(NOUNS)} suite, case ${this.below(900)} in ${this.below(90)} ms`);
    this.#act('shell', { command: 'npm test' }, lines.join('\n'));
  }
}

export function codingRun(seed) {
  const agent = new Agent(seed);
  const habits = ['read', 'read', 'read', 'startOnFile', 'editInHand', 'editInHand', 'editInHand', 'editEarlier', 'runTests', 'runTests'];
  agent.startOnFile();
  while (agent.messages.length < 2 * STEPS) agent[habits[agent.below(habits.length)]]();
  return { format: 'openai-chat', messages: agent.messages };
}
