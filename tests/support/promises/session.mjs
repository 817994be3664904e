// A conversation, its compactor and the checker together: every request sent through it must keep the promises.
import assert from 'node:assert/strict';
import { createCompactor } from 'context-compactor';
import { Conversation, DEFAULT_MODELS } from '../conversations.mjs';
import { PromiseChecker } from '../promises.mjs';
import { isClaude } from '../validity/models.mjs';
import { sdkViolations } from '../validity/sdk.mjs';
import { FactLedger } from './facts.mjs';

export const POLICIES = ['auto', 'structured', 'threshold', 'sliding-window'];
const SYSTEM = 'You are a careful engineer.';
const CLAUDE_TOOL_PREAMBLE = 350;

/** A value as a store might give it back: through JSON, with every object's keys in another order. */
export function stored(value) {
  const reversed = (node) => {
    if (Array.isArray(node)) return node.map(reversed);
    if (typeof node !== 'object' || node === null) return node;
    return Object.fromEntries(Object.entries(node).reverse().map(([key, inner]) => [key, reversed(inner)]));
  };
  return reversed(JSON.parse(JSON.stringify(value)));
}

/** Whether `text` is in `value`, as JSON would spell it. */
export const mentions = (value, text) => JSON.stringify(value).includes(JSON.stringify(text).slice(1, -1));

/** For `assert.throws` and `assert.rejects`. */
export const refusal = (code, message = /./) => ({ name: 'CompactorError', code, message });

const assertKept = (broken) => assert.ok(broken.length === 0, broken.join('\n'));
const outcome = ({ messages, report: { compacted, cause, tokens, removed, record, markers } }) => ({ messages, compacted, cause, tokens, removed, record, markers });

export class Session {
  now = Date.UTC(2027, 0, 1);
  /** Every report so far. */
  reports = [];
  facts = new FactLedger();
  #twin;

  /**
   * Takes the compactor's options and a few of its own. `twin` holds the options that differ
   * for a second compactor, which is rebuilt from its stored state before every call.
   */
  constructor(format, { seed, system = SYSTEM, tools, task, twin, ...options } = {}) {
    this.options = { format, model: DEFAULT_MODELS[format], maxTokens: 4000, ...options };
    this.compactor = createCompactor(this.options);
    this.checker = new PromiseChecker(this.options);
    this.chat = new Conversation(format, { model: this.options.model, seed });
    this.tools = tools;
    if (twin) this.#twin = { options: twin, state: this.options.state };
    if (format === 'openai-chat') this.chat.system(system);
    else this.system = system;
    this.chat.user(task);
  }

  get compactions() {
    return this.reports.filter((report) => report.compacted).length;
  }

  get warnings() {
    return this.reports.flatMap((report) => report.warnings);
  }

  /** The last request's input as a provider would count it, with what the server adds. */
  get billed() {
    const { model, reserveTokens = 0 } = this.options;
    const preamble = this.tools && isClaude(model) ? CLAUDE_TOOL_PREAMBLE : 0;
    return this.checker.count({ ...this.last, tools: this.tools }) + preamble + reserveTokens;
  }

  /** What the next request is made from. */
  call(extra = {}) {
    const { events, history, opening, unlistedTags } = this.chat;
    this.facts.isFromEarlierResult = this.chat.isFromEarlierResult;
    return { history, opening, unlistedTags, system: this.system, tools: this.tools, ...this.facts.expected(events), ...extra };
  }

  /** Compacts and checks. Takes the options of `compact` and of `PromiseChecker.check`. */
  async send(extra) {
    const call = this.call(extra);
    const { history, system, tools, force, overflow, signal } = call;
    const options = { system, tools, force, overflow, signal, now: (this.now += 5000) };
    const given = [...history];
    const result = await this.compactor.compact(history, options).catch(async (error) => {
      await this.#onTwin((twin) => assert.rejects(twin.compact(history, options), { code: error.code }, 'promise 8: a rebuilt compactor does not fail alike'));
      throw error;
    });
    assert.ok(given.length === history.length && given.every((message, index) => message === history[index]), 'promise 5: the list was changed');
    assertKept(this.checker.check(call, result, (ref) => this.compactor.recall(history, ref)));
    assertKept(await sdkViolations(this.options.format, result.messages));
    await this.#onTwin(async (twin) => {
      const [ours, theirs] = [outcome(result), outcome(await twin.compact(history, options))];
      if (JSON.stringify(ours) === JSON.stringify(theirs)) return;
      assert.deepEqual(theirs, ours, 'promise 8: a rebuilt compactor gives another output');
      assert.fail('promise 8: a rebuilt compactor orders keys differently');
    });
    this.facts.noteRequest(this.chat.events);
    this.reports.push(result.report);
    return (this.last = result);
  }

  /** The model's reply to the last request. */
  step(fields) {
    const event = this.chat.step(fields);
    this.checker.thinking.generated(event.signature);
    return event;
  }

  /** Runs `count` turns and returns the request that follows them. */
  async work(count, fields = () => ({})) {
    for (let turn = 0; turn < count; turn++) {
      await this.send();
      this.step(fields(turn));
    }
    const result = await this.send();
    this.assertUntouched();
    return result;
  }

  /** Adds `count` turns with no request between them. */
  skip(count) {
    for (let turn = 0; turn < count; turn++) this.chat.step({ text: this.chat.text() });
    return this;
  }

  async remember(text) {
    this.compactor.remember(text);
    this.facts.add(text);
    await this.#onTwin((twin) => twin.remember(text));
  }

  async forget(text) {
    this.compactor.forget(text);
    this.facts.remove(text);
    await this.#onTwin((twin) => twin.forget(text));
  }

  async observe(tokens = this.billed, cached = 0) {
    const usage = this.chat.writer.usage(tokens, cached);
    this.compactor.observe(usage);
    await this.#onTwin((twin) => twin.observe(usage));
  }

  /** Replaces the compactor with one rebuilt from its stored state. */
  restore(changes = {}) {
    Object.assign(this.options, changes);
    this.compactor = createCompactor({ ...this.options, state: stored(this.compactor.state) });
  }

  edit(index, { inPlace = false } = {}) {
    if (inPlace) this.assertUntouched();
    return this.chat.edit(index, { inPlace });
  }

  /** Keeps the first `count` events and returns the branch that was left. */
  rewind(count) {
    const { events } = this.chat;
    this.chat.rewind(count);
    return events;
  }

  /** A branch without the reply that no request has held yet: nothing could tell which request that one answers. */
  asLastSent(events) {
    return events.slice(0, Math.max(this.facts.sent.length, events.findIndex((event) => event.kind === 'user') + 1));
  }

  assertUntouched() {
    assertKept(this.checker.checkUntouched());
  }

  async #onTwin(act) {
    if (!this.#twin) return;
    const twin = createCompactor({ ...this.options, ...this.#twin.options, state: this.#twin.state });
    await act(twin);
    this.#twin.state = stored(twin.state);
  }
}
