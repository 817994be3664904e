// One random conversation: a seed decides the settings, the conversation and everything that goes wrong in it.
import assert from 'node:assert/strict';
import { RUBBISH } from '../promises.mjs';
import { POLICIES, Session } from '../promises/session.mjs';
import { FORMATS } from '../validity.mjs';
import { bindsThinking, isClaude, takesLateSystem } from '../validity/models.mjs';
import { BAD_SUMMARIES, goodSummary } from './callbacks.mjs';
import { STYLES, png, tagsIn } from './content.mjs';
import { ODD_OVERFLOWS, OVERFLOWS } from './overflow.mjs';
import { Random } from './random.mjs';
import { WRITERS } from './writers.mjs';

const AI_SDK_MODELS = ['claude-sonnet-4-6', 'anthropic/claude-opus-5-5', 'gpt-5.4-mini', 'openai/gpt-6.1-sol'];
const MODELS = {
  'openai-chat': ['gpt-5.4-mini', 'gpt-6.1-sol', 'deepseek-flash', 'anthropic/claude-sonnet-5-5', 'an-unknown-model'],
  'openai-responses': ['gpt-5.4-mini', 'gpt-6.1-sol'],
  anthropic: ['claude-sonnet-4-6', 'claude-opus-5-5', 'claude-fable-5-2'],
  gemini: ['gemini-3.8-flash', 'gemini-3.1-pro-preview'],
  'ai-sdk': AI_SDK_MODELS,
  'ai-sdk-ui': AI_SDK_MODELS,
};
const FEATURES = ['reasoning', 'media', 'opaque', 'approvals', 'huge', 'broken', 'system', 'chat', 'pins', 'facts', 'edits', 'rewinds', 'overflow', 'usage', 'absurd', 'failures', 'rules'];
const STATES = ['resolved', 'Converging.', 'Mid-derivation.', 'stuck'];
const TOOLS = ['read_file', 'edit_file', 'run'];
const PIN = 'KEEP-THIS';
const IMAGE = png();
// No provider refuses requests as small as these for their bytes.
const TOKEN_OVERFLOWS = Object.values(OVERFLOWS).filter((overflow) => overflow(2, 1).status !== 413);
const ABSURD_USAGE = [0, 1, 45_000, 900_000, 2 ** 32, 1e15];
const RULES = [undefined, 'keep', 'latest', 'drop'];

/** A trim is told from a rewind by at least this many events that stay, and from a deletion by as many that go. */
const LEAST_EVIDENCE = 3;
/** Of the older events, those that each kind of store drops. */
const TRIMS = {
  'keeps the last few': (older) => older.filter((event, index) => index > 0 || event.kind !== 'system'),
  'keeps the task and the last few': (older, { chat }) => older.filter((event) => chat.events.indexOf(event) >= chat.events.findIndex(({ signature }) => signature)),
  'drops what was removed': (older, { chat, session }) => {
    // One UI message holds many events, and goes only once none of them is sent or too new to go.
    const units = (messages) => (chat.format === 'ai-sdk-ui' ? messages.flatMap((message) => message.parts) : messages);
    const { history } = chat;
    const [old, sent] = [older.flatMap((event) => event.messages), session.last?.messages ?? []].map((messages) => new Set(units(messages)));
    const condensed = session.last?.report.removed.filter(({ how }) => how === 'condensed') ?? [];
    const messages = condensed.map(({ index }) => units(history.slice(index, index + 1)));
    const removed = new Set(messages.filter((own) => own.every((unit) => old.has(unit) && !sent.has(unit))).flat());
    return older.filter((event) => units(event.messages).every((unit) => removed.has(unit)));
  },
};
const STORES = [...Array(7).fill('keeps all'), 'fed back', ...Object.keys(TRIMS)];

export class Scenario {
  /** How each compactor's callbacks were used: the kept one first, then its twin. */
  #calls = [0, 0];
  #asked = [];
  #failure;
  #state = STATES[0];
  #otherBranch;
  #hasNewFact = false;
  /** A fact was forgotten, or the history has its note in another place. */
  #movesNotes = false;
  /** For how many more requests a change of branch may still cost the model its thinking. */
  #unsettled = 0;

  constructor(seed) {
    const random = (this.random = new Random(seed));
    const format = FORMATS[seed % FORMATS.length];
    this.has = Object.fromEntries(FEATURES.map((feature) => [feature, random.chance(0.35)]));
    this.styles = ['code', random.pick(STYLES)];
    const tools = random.chance(0.25) ? WRITERS[format].tools(TOOLS, 'Works on a file.') : undefined;
    const [withSummary, withClassify] = [random.chance(0.6), random.chance(0.25)];
    const callbacks = (side) => ({
      summarize: withSummary ? this.#callback(side, goodSummary) : undefined,
      classify: withClassify ? this.#callback(side, () => this.#state) : undefined,
    });
    this.store = random.pick(STORES);
    this.hasTwin = random.chance(0.18);
    this.session = new Session(format, {
      seed,
      tools,
      model: random.pick(MODELS[format]),
      policy: POLICIES[Math.floor(seed / FORMATS.length) % POLICIES.length],
      maxTokens: random.int(1200, 2400) + (tools ? 700 : 0),
      keepTurns: random.pick([undefined, 1, 2, 4]),
      threshold: random.pick([undefined, undefined, 900]),
      reserveTokens: random.pick([undefined, undefined, 150]),
      cache: random.pick([undefined, undefined, false, { ttl: '1h' }]),
      pin: this.has.pins ? (message) => JSON.stringify(message).includes(PIN) : undefined,
      toolRules: this.has.rules ? Object.fromEntries(TOOLS.map((name) => [name, random.pick(RULES)]).filter(([, rule]) => rule)) : undefined,
      timeoutMs: 1,
      twin: this.hasTwin && callbacks(1),
      ...callbacks(0),
    });
    this.chat = this.session.chat;
  }

  async run() {
    for (let turns = this.random.int(4, 12); turns > 0; turns--) {
      this.#interfere();
      this.#prompt();
      if (!(await this.#send()) || !(await this.#afterRequest())) {
        await this.#startAgain();
        break;
      }
      await this.#reply();
    }
    this.session.assertUntouched();
  }

  #sometimes(feature, probability) {
    return this.has[feature] && this.random.chance(probability);
  }

  #callback(side, answer) {
    return (request) => {
      this.#calls[side]++;
      this.#asked.push(...tagsIn(request.prompt));
      if (!this.#failure) return answer(request);
      return answer === goodSummary || this.#failure !== 'is too long' ? BAD_SUMMARIES[this.#failure](request) : RUBBISH;
    };
  }

  /** False if the request rightly could not be made to fit. */
  async #send(extra = {}) {
    const { random, session, chat } = this;
    this.#failure = this.#sometimes('failures', 0.6) ? random.pick(Object.keys(BAD_SUMMARIES)) : undefined;
    this.#state = random.pick(STATES);
    // Nothing may follow a final system message, an open call or a reply that will go on, so a new fact has no legal place at the end.
    const hasNoPlace = this.#hasNewFact && (extra.allowPending || chat.events.at(-1).kind === 'system' || chat.history.at(-1).type === 'mcp_call');
    const call = { force: random.chance(0.06), mayBreakPrefix: hasNoPlace || this.#movesNotes, mayStripReasoning: this.#unsettled-- > 0, ...extra };
    let fits = true;
    try {
      await session.send(call);
      this.#hasNewFact = this.#movesNotes = false;
    } catch (error) {
      if (error.code !== 'cannot_fit') throw error;
      assert.deepEqual(session.checker.checkFailure(session.call(call), error), []);
      fits = false;
    }
    if (this.#asked.length > 0) assert.deepEqual(session.checker.leaks(session.call(), this.#asked.splice(0)), [], 'promise 7: a callback saw another branch');
    if (this.hasTwin) assert.equal(this.#calls[1], this.#calls[0], 'promise 8: a rebuilt compactor calls back more or less often');
    return fits;
  }

  /** Promise 10: a request that could not fit leaves the conversation able to go on from an earlier point. */
  async #startAgain() {
    if (this.chat.lost.size > 0) return;
    this.session.rewind(this.#opening);
    await this.#send();
  }

  get #opening() {
    return this.chat.events.findIndex((event) => event.kind === 'user') + 1;
  }

  #interfere() {
    const { random, session } = this;
    if (this.store in TRIMS && random.chance(0.4)) this.#trim();
    else this.#changeHistory();
    if (this.#sometimes('edits', 0.04) && session.system) session.system += ' Be brief.';
    if (random.chance(0.08)) session.restore();
    if (random.chance(0.05)) session.now += 2 * 3_600_000;
  }

  #trim() {
    const { random, session, chat } = this;
    // A late system message stays with the user's message before it.
    const { sent } = session.facts;
    const end = sent.findLastIndex((event, index) => index <= sent.length - random.int(LEAST_EVIDENCE, 6) && event.kind !== 'system');
    const older = sent.slice(0, Math.max(0, end)).filter((event) => !chat.lost.has(event));
    const dropped = TRIMS[this.store](older, this);
    if (dropped.length >= LEAST_EVIDENCE) for (const event of dropped) chat.lost.add(event);
  }

  #changeHistory() {
    const { random, session, chat } = this;
    const { events, lost } = chat;
    const first = events.findLastIndex((event) => lost.has(event)) + 1;
    if (this.#sometimes('edits', 0.2)) {
      const inPlace = random.chance(0.5);
      session.edit(random.int(first, events.length - 1), { inPlace });
      if (inPlace) this.#otherBranch = undefined;
    } else if (this.#sometimes('edits', 0.1)) chat.reword(random.int(first, events.length - 1));
    if (this.#sometimes('rewinds', 0.2)) {
      this.#leave(session.rewind(random.int(Math.max(this.#opening, first + 1), events.length)));
    } else if (this.#otherBranch && lost.size === 0 && random.chance(0.2)) {
      const left = chat.events;
      chat.events = this.#otherBranch;
      this.#leave(left);
      // Each branch has its own records, and the turns that the two share may be in those alone.
      if (this.store === 'fed back') session.facts.loseTrack();
      this.#movesNotes ||= this.store === 'fed back';
    }
    // What is left of a trimmed history may be too little to know it by.
    if (lost.size > 0 && chat.events !== events) session.facts.stopOwing();
  }

  #leave(branch) {
    // Nothing shows which request a reply answers if no request has held it, and only bound thinking depends on that.
    const isBound = bindsThinking(this.chat.model) && this.has.reasoning;
    const wasSent = this.session.facts.sent.every((event, index) => branch[index] === event);
    this.#otherBranch = !isBound ? branch : wasSent ? this.session.asLastSent(branch) : undefined;
    this.#unsettled = 2;
  }

  /** Makes it the model's turn. */
  #prompt() {
    const { random, chat } = this;
    const { kind } = chat.events.at(-1);
    if (kind === 'user' || kind === 'system') return;
    const orphaned = kind !== 'aborted' && chat.format !== 'ai-sdk-ui' && this.#sometimes('broken', 0.12);
    if (orphaned) chat.orphan();
    if (kind === 'step' && !random.chance(0.12)) return;
    const said = chat.text(this.#sometimes('huge', 0.1) ? 200 : random.int(1, this.has.chat ? 12 : 2), random.pick(['prose', this.styles[1]]));
    const pinned = this.#sometimes('pins', 0.4);
    chat.user(pinned ? `${PIN} ${chat.text()}` : said, { image: !pinned && this.#sometimes('media', 0.3) ? IMAGE : undefined });
    if (chat.writer.system && (!isClaude(chat.model) || takesLateSystem(chat.model)) && this.#sometimes('system', 0.5)) chat.system(chat.text());
  }

  async #afterRequest() {
    const { random, session, chat } = this;
    const sent = session.billed;
    if (this.#sometimes('overflow', 0.25)) {
      const isReal = sent > session.options.maxTokens / 3 && random.chance(0.6);
      const overflow = isReal ? random.pick(TOKEN_OVERFLOWS)(sent, sent - 50) : random.pick(ODD_OVERFLOWS)(sent);
      // There may be no smaller request, but the error must not stop the next one.
      if (!(await this.#send({ overflow })) && !(await this.#send())) return false;
    }
    if (this.#sometimes('absurd', 0.4)) await session.observe(random.pick(ABSURD_USAGE));
    else if (this.#sometimes('usage', 0.8)) await session.observe();
    if (this.#sometimes('facts', 0.25)) {
      await session.remember(`Never touch "${chat.tag()}" <again>.\nIt is 已完成.`);
      this.#hasNewFact = true;
    } else if (session.facts.texts.length > 0 && random.chance(0.08)) {
      await session.forget(random.pick(session.facts.texts));
      this.#movesNotes = true;
    }
    if (this.store === 'fed back') chat.feedBack(session.last.messages);
    return true;
  }

  #call() {
    const { random, chat } = this;
    const size = this.#sometimes('huge', 0.12) ? 250 : random.int(1, 24);
    const style = random.pick(this.styles);
    const path = `src/file${random.int(1, 4)}.ts`;
    const kinds = [
      () => ({ size, style, input: { path } }),
      () => ({ size, style, name: 'run', input: { command: `npm test ${path}` } }),
      () => ({ result: { rows: [{ id: 1, note: chat.text(size, style) }, { id: 2, note: null }], more: true } }),
      () => ({ name: 'edit_file', input: { path, replacement: chat.text(size, style) }, result: random.pick(['Done.', '']) }),
    ];
    const call = chat.call({ size: 0, ...random.pick(kinds)() });
    if (call.result && this.#sometimes('media', 0.2)) call.image = IMAGE;
    else if (call.result && this.#sometimes('approvals', 0.3)) call.approval = 'granted';
    return call;
  }

  async #reply() {
    const { random, session, chat } = this;
    const step = {
      reasoning: this.has.reasoning && random.chance(0.8) ? chat.text() : undefined,
      server: this.#sometimes('opaque', 0.2) ? `ZW5jcnlwdGVk${random.int(0, 1e9)}` : undefined,
      opaque: this.#sometimes('opaque', 0.2) ? `b3BhcXVl${random.int(0, 1e9)}` : undefined,
    };
    if (random.chance(this.has.chat ? 0.8 : 0.1)) return session.step({ ...step, text: chat.text(random.int(1, 16), 'prose'), calls: [] });
    // A UI message is a whole run, so a pin there would keep all of it.
    if (chat.format !== 'ai-sdk-ui' && this.#sometimes('pins', 0.1)) return session.step({ ...step, calls: [chat.call({ result: `${PIN} ${chat.text()}` })] });
    if (this.#sometimes('broken', 0.1)) {
      session.step({ ...step, calls: [chat.call({ result: undefined })] });
      await this.#send({ allowPending: true });
      // The stand-in for its result changes a UI message that was sent, reasoning and all.
      if (chat.format === 'ai-sdk-ui') this.#unsettled = 1;
      return;
    }
    const calls = Array.from({ length: random.pick([1, 1, 1, 2, 3]) }, () => this.#call());
    if (this.#sometimes('broken', 0.15)) Object.assign(random.pick(calls), { result: undefined, approval: undefined });
    return session.step({ ...step, text: random.chance(0.5) ? chat.text() : undefined, calls });
  }
}
