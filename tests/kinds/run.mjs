// A synthetic conversation with its compactor, for tests of what a request holds.
import assert from 'node:assert/strict';
import { createCompactor } from 'context-compactor';
import { Conversation } from '../support/conversations.mjs';
import { stringsIn } from '../support/promises/view.mjs';
import { violations } from '../support/validity.mjs';

export const NOTES = 'Goal: go on with the bakery.';

/** A summariser that loses none of `points`, once it has been shown them. */
export const faithful = (...points) => ({ prompt }) => [NOTES, ...points.filter((point) => prompt.includes(point))].join('\n- ');
export const many = (count, make) => Array.from({ length: count }, (_, nth) => make(nth));
export const recipe = (name, count = 14) => many(count, (nth) => `${name}_weight_${nth} = scale("${name}", ${nth * 7 + 3})`).join('\n');

export class Run {
  prompts = [];
  now = Date.UTC(2027, 0, 1);

  constructor(format, { task = 'Help me run the bakery.', summarize, ...options } = {}) {
    this.chat = new Conversation(format, options);
    const noted = (request) => {
      this.prompts.push(request.prompt);
      return summarize(request);
    };
    this.options = { format, model: this.chat.model, maxTokens: 12_000, summarize: summarize && noted, ...options };
    this.compactor = createCompactor(this.options);
    if (task) this.chat.user(task);
  }

  /** The agent replies, and the user answers. */
  talk(reply, answer) {
    this.chat.answer(reply);
    this.chat.user(answer);
    return this;
  }

  smallTalk(count, lines = 8) {
    for (let nth = 0; nth < count; nth++) this.talk(this.chat.text(lines), this.chat.text());
    return this;
  }

  use(name, input, result, text) {
    this.chat.step({ text, calls: [this.chat.call({ size: 0, name, input, result })] });
    return this;
  }

  /** Steps whose output nothing needs again. */
  toil(count, lines = 25) {
    for (let nth = 0; nth < count; nth++) this.use('terminal', { command: `ls ${this.chat.tag()}` }, this.chat.text(lines, 'hex'));
    return this;
  }

  async send({ history = this.chat.history, ...options } = {}) {
    const { messages, report } = await this.compactor.compact(history, { now: (this.now += 5000), ...options });
    assert.deepEqual(violations(this.options.format, messages, this.options), []);
    return Object.assign(this, { messages, report, record: report.record, text: stringsIn(messages).join('\n') });
  }

  /** Compacts now, with the last few steps as the recent turns. */
  async condense(options) {
    await this.toil(8).send({ force: true, ...options });
    assert.ok(this.report.compacted, this.report.reason);
    return this;
  }

  /** Goes on, with a request after each `step`, through so many more compactions. */
  async outlast(compactions = 3, step = () => this.toil(2)) {
    for (let [left, turns] = [compactions, 0]; left > 0; turns++) {
      assert.ok(turns < 500, 'nothing is compacted');
      step();
      left -= Number((await this.send()).report.compacted);
    }
    return this;
  }

  restore() {
    this.compactor = createCompactor({ ...this.options, state: JSON.parse(JSON.stringify(this.compactor.state)) });
    return this;
  }

  holds(...texts) {
    for (const text of texts) assert.ok(this.text.includes(text), `the request lacks "${text}":\n${this.record.text}`);
  }

  lacks(...texts) {
    for (const text of texts) assert.ok(!this.text.includes(text), `the request holds "${text}":\n${this.record.text}`);
  }

  /** `outdated` may stay only if `correction` comes after it. */
  corrects(outdated, correction) {
    const at = this.text.lastIndexOf(outdated);
    assert.ok(at < 0 || this.text.includes(correction, at), `"${outdated}" has the last word:\n${this.record.text}`);
  }
}
