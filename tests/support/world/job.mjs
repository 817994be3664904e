// One random job in a simulated world. Every record and every note is checked against what really happened.
import assert from 'node:assert/strict';
import { createCompactor } from 'context-compactor';
import { Conversation } from '../conversations.mjs';
import { SUMMARY } from '../conversations/callbacks.mjs';
import { Random } from '../conversations/random.mjs';
import { FORMATS } from '../validity.mjs';
import { falseFiles, falsehoods } from './truth.mjs';
import { World } from './world.mjs';

export class Job {
  /** Each call, with the world as it was before it. */
  #done = [];
  #checked = new Set();

  constructor(seed) {
    const random = (this.random = new Random(seed));
    this.chat = new Conversation(FORMATS[seed % FORMATS.length], { seed });
    this.world = new World(random);
    this.store = random.chance(0.15) ? 'fed back' : 'keeps all';
    const options = {
      format: this.chat.format,
      model: this.chat.model,
      policy: random.chance(0.85) ? 'auto' : 'structured',
      maxTokens: random.pick([2500, 8000, 40_000]),
      keepTurns: random.int(1, 3),
      retention: 1,
      summarize: random.chance(0.3) ? () => SUMMARY : undefined,
    };
    this.compactor = createCompactor(options);
    this.session = { options, chat: this.chat, reports: [], compactions: 0 };
  }

  async run() {
    const { random, chat, world } = this;
    chat.user('Bring the prices in cart.py and rates.py up to date, and tell the buyers.');
    for (let rounds = random.int(2, 3); rounds > 0; rounds--) {
      for (let deeds = random.int(2, 9); deeds > 0; deeds--) {
        const before = world.snapshot;
        const call = chat.call({ size: 0, ...world.act() });
        this.#done.push({ call, before });
        chat.step({ calls: [call] });
      }
      await this.#send(rounds === 1 || random.chance(0.6));
    }
  }

  async #send(force) {
    const { session, chat, world } = this;
    const { messages, report } = await this.compactor.compact(chat.history, { force, now: session.reports.length * 5000 });
    session.last = { messages, report };
    const broken = report.record.reminders.filter((note) => !this.#checked.has(note)).flatMap((note) => [...falseFiles(note, world)]);
    for (const note of report.record.reminders) this.#checked.add(note);
    if (report.compacted) {
      const request = JSON.stringify(messages);
      const condensed = this.#done.filter(({ call }) => !request.includes(call.id)).map(({ call }) => call);
      broken.push(...falsehoods(report.record, condensed, this.#done[condensed.length]?.before ?? world));
      session.compactions++;
    }
    assert.ok(broken.length === 0, `promise 9: ${broken.join('\n')}`);
    session.reports.push(report);
    if (this.store === 'fed back') chat.feedBack(messages);
  }
}
