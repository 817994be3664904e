// A synthetic conversation that can be written in any format, then edited, rewound and branched.
import { lines, tagsIn } from './conversations/content.mjs';
import { Random } from './conversations/random.mjs';
import { WRITERS, signatureOf } from './conversations/writers.mjs';

export const DEFAULT_MODELS = {
  'openai-chat': 'gpt-5.4-mini',
  'openai-responses': 'gpt-6.1-sol',
  anthropic: 'claude-sonnet-4-6',
  gemini: 'gemini-3.8-flash',
  'ai-sdk': 'claude-sonnet-4-6',
  'ai-sdk-ui': 'gpt-5.4-mini',
};

function replaceIn(holder, from, to) {
  for (const [key, value] of Object.entries(holder)) {
    if (typeof value === 'string') holder[key] = value.replaceAll(from, to);
    else if (value) replaceIn(value, from, to);
  }
}

const isReasoning = (key, value) => key === 'reasoning_content' || value?.thought || ['thinking', 'reasoning'].includes(value?.type);
const tagsBesideReasoning = (messages) => tagsIn(JSON.stringify(messages, (key, value) => (isReasoning(key, value) ? undefined : value)));

export class Conversation {
  /** What has happened so far. Replace the list to rewind or to change branch. */
  events = [];
  /** The events that a store has dropped. */
  lost = new Set();
  /** Results that stood in the history for some events, oldest first. A rewind or an edit goes back to one of them. */
  #results = [{ messages: [], events: [] }];
  #rewordedTags = [];
  #serial;

  constructor(format, { model = DEFAULT_MODELS[format], seed = 0 } = {}) {
    this.format = format;
    this.model = model;
    this.writer = WRITERS[format];
    this.random = new Random(seed);
    this.#serial = 1_000_000 * (1 + (seed % 9));
  }

  /** The result that stands for the most of this branch, which is its first `count` events. */
  get #carried() {
    const fitting = this.#results.filter((result) => result.events.every((event, index) => this.events[index] === event));
    const { messages, events } = fitting.reduce((best, result) => (result.events.length >= best.events.length ? result : best));
    return { messages, count: events.length };
  }

  /** Whether the history has gone back from the newest result to an earlier one, or to the originals. */
  get isFromEarlierResult() {
    return this.#carried.messages !== this.#results.at(-1).messages;
  }

  /** A new list each time. In the UI format, the steps of one run share a message. */
  get history() {
    const messages = [];
    let run;
    const carried = this.#carried;
    for (const event of [carried, ...this.events.slice(carried.count)]) {
      if (this.lost.has(event)) run = undefined;
      for (const message of this.lost.has(event) ? [] : event.messages) {
        if (this.format !== 'ai-sdk-ui' || message.role !== 'assistant') {
          run = undefined;
          messages.push(message);
        } else if (run && event !== carried) run.parts.push(...message.parts);
        else messages.push((run = { ...message, parts: [...message.parts] }));
      }
    }
    return messages;
  }

  /** How many messages open a history that has lost some. */
  get opening() {
    if (this.lost.size === 0) return undefined;
    const end = this.events.findIndex((event) => this.lost.has(event) || !['system', 'user'].includes(event.kind));
    return this.events.slice(0, end).flatMap((event) => event.messages).length;
  }

  /** The tags of this branch that its history no longer shows. */
  get unlistedTags() {
    const { count } = this.#carried;
    const unlisted = this.events.filter((event, index) => index < count || this.lost.has(event));
    return [...this.#rewordedTags, ...unlisted.flatMap((event) => (event.tags ??= tagsIn(JSON.stringify(event.messages))))];
  }

  /** From now on, the history is this result and what follows it. */
  feedBack(messages) {
    this.#results.push({ messages, events: [...this.events] });
  }

  /** Keeps the first `count` events. A result that has the last of them among its live turns is cut off there. */
  rewind(count) {
    const { messages, count: carried } = this.#carried;
    const end = messages.indexOf(this.events[count - 1]?.messages.at(-1)) + 1;
    this.events = this.events.slice(0, count);
    const cutsRecord = JSON.stringify(messages.slice(end)).includes('<ctx:record>');
    if (count < carried && end > 0 && !cutsRecord) this.feedBack(messages.slice(0, end));
  }

  tag() {
    return `q${this.#serial++}z`;
  }

  /** `count` lines between two tags. */
  text(count = 1, style = 'prose') {
    return `${this.tag()}\n${lines(this.random, count, style)}\n${this.tag()}`;
  }

  /** A call that reads a new file of `size` lines, unless `fields` say otherwise. */
  call({ size = 20, style = 'code', ...fields } = {}) {
    const serial = this.#serial++;
    return { id: `call_${serial}`, name: 'read_file', input: { path: `src/file${serial}.ts` }, result: this.text(size, style), ...fields };
  }

  system(text) {
    return this.#add('system', this.writer.system(text, this.#serial++));
  }

  user(text = this.text(), { image } = {}) {
    return this.#add('user', this.writer.user(text, image, this.#serial++));
  }

  /** One model call with its results. */
  step({ calls = [this.call()], ...fields } = {}) {
    const approvals = this.writer.approvals ? calls : calls.map((call) => ({ ...call, approval: undefined }));
    const step = { id: this.#serial++, calls: approvals, ...fields };
    const answered = step.calls.filter((call) => call.result !== undefined || call.approval === 'granted');
    const kind = calls.length === 0 ? 'answer' : answered.length < calls.length ? 'aborted' : 'step';
    return this.#add(kind, [...this.writer.reply(step, this.model), ...this.writer.results(answered)], signatureOf(step));
  }

  answer(text = this.text(), fields = {}) {
    return this.step({ text, calls: [], ...fields });
  }

  /** A result whose call is not in the history. The UI format cannot hold one. */
  orphan(result = this.text()) {
    return this.#add('orphan', this.writer.results([this.call({ result })]));
  }

  /** Swaps the event's last tag for a new one of the same length, and returns the old tag. */
  edit(index, { inPlace = false } = {}) {
    const event = this.events[index];
    const messages = inPlace ? event.messages : structuredClone(event.messages);
    const tag = tagsBesideReasoning(messages).at(-1);
    if (tag === undefined) return undefined;
    const carried = this.#carried;
    replaceIn(messages, tag, this.tag());
    this.events = this.events.with(index, { ...event, messages, tags: undefined });
    // A result that still has these messages is edited itself, and keeps what follows them.
    if (index < carried.count && event.messages.every((message) => carried.messages.includes(message))) {
      const edited = carried.messages.map((message) => messages[event.messages.indexOf(message)] ?? message);
      this.#results.push({ messages: edited, events: this.events.slice(0, carried.count) });
    }
    return tag;
  }

  /** Changes an event's reasoning alone. Stores drop reasoning, so that is no edit, and the old words may live on. */
  reword(index) {
    const event = this.events[index];
    const others = tagsBesideReasoning(event.messages);
    const tag = tagsIn(JSON.stringify(event.messages)).find((tag) => !others.includes(tag));
    if (tag === undefined) return;
    Object.assign(event, { messages: structuredClone(event.messages), tags: undefined });
    replaceIn(event.messages, tag, this.tag());
    this.#rewordedTags.push(tag);
  }

  #add(kind, messages, signature) {
    const event = { kind, messages, signature };
    this.events.push(event);
    return event;
  }
}
