// One random case: a seed decides the settings, the conversation and everything that goes wrong in it.
import assert from 'node:assert/strict';
import { RUBBISH } from '../promises.mjs';
import { POLICIES, Session } from '../promises/session.mjs';
import { FORMATS } from '../validity.mjs';
import { bindsThinking, isClaude, takesLateSystem } from '../validity/models.mjs';
import { BAD_SUMMARIES, goodSummary } from './callbacks.mjs';
import { STYLES, png, tagsIn } from './content.mjs';
import { OVERFLOWS } from './overflow.mjs';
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
const FEATURES = ['reasoning', 'media', 'opaque', 'approvals', 'huge', 'broken', 'system', 'chat', 'pins', 'facts', 'edits', 'rewinds', 'overflow', 'usage', 'failures'];
const STATES = ['resolved', 'Converging.', 'Mid-derivation.', 'stuck'];
const PIN = 'KEEP-THIS';
const IMAGE = png();
// No provider refuses requests as small as these for their bytes.
const TOKEN_OVERFLOWS = Object.values(OVERFLOWS).filter((overflow) => overflow(2, 1).status !== 413);

class Scenario {
  /** How each compactor's callbacks were used: the kept one first, then its twin. */
  #calls = [0, 0];
  #asked = [];
  #failure;
  #state = STATES[0];
  #otherBranch;
  #ceiling;
  #hasNewFact = false;
  /** For how many more requests a change of branch may still cost the model its thinking. */
  #unsettled = 0;

  constructor(seed) {
    const random = (this.random = new Random(seed));
    const format = FORMATS[seed % FORMATS.length];
    this.has = Object.fromEntries(FEATURES.map((feature) => [feature, random.chance(0.35)]));
    this.styles = ['code', random.pick(STYLES)];
    const tools = random.chance(0.25) ? WRITERS[format].tools(['read_file', 'edit_file', 'run'], 'Works on a file.') : undefined;
    const [withSummary, withClassify] = [random.chance(0.6), random.chance(0.25)];
    const callbacks = (side) => ({
      summarize: withSummary ? this.#callback(side, goodSummary) : undefined,
      classify: withClassify ? this.#callback(side, () => this.#state) : undefined,
    });
    this.#ceiling = random.int(1200, 2400) + (tools ? 700 : 0);
    this.hasTwin = random.chance(0.25);
    this.session = new Session(format, {
      seed,
      tools,
      model: random.pick(MODELS[format]),
      policy: POLICIES[Math.floor(seed / FORMATS.length) % POLICIES.length],
      maxTokens: this.#ceiling,
      keepTurns: random.pick([undefined, 1, 2, 4]),
      threshold: random.pick([undefined, undefined, 900]),
      reserveTokens: random.pick([undefined, undefined, 150]),
      cache: random.pick([undefined, undefined, false, { ttl: '1h' }]),
      pin: this.has.pins ? (message) => JSON.stringify(message).includes(PIN) : undefined,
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
      if (!(await this.#send()) || !(await this.#afterRequest())) break;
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
    const { random, session } = this;
    this.#failure = this.#sometimes('failures', 0.6) ? random.pick(Object.keys(BAD_SUMMARIES)) : undefined;
    this.#state = random.pick(STATES);
    // Nothing may follow a final system message, an open call or a reply that will go on, so a new fact has no legal place at the end.
    const mayBreakPrefix = (this.#unsettled-- > 0 && bindsThinking(this.chat.model)) || this.#hasNewFact && (extra.allowPending || this.chat.events.at(-1).kind === 'system' || this.chat.history.at(-1).type === 'mcp_call');
    this.#hasNewFact = false;
    try {
      await session.send({ force: random.chance(0.06), mayBreakPrefix, ...extra });
    } catch (error) {
      if (error.code !== 'cannot_fit') throw error;
      assert.deepEqual(session.checker.checkFailure(session.call(), error, this.#ceiling), []);
      return false;
    }
    assert.deepEqual(session.checker.leaks(session.call(), this.#asked.splice(0)), [], 'promise 7: a callback saw another branch');
    if (this.hasTwin) assert.equal(this.#calls[1], this.#calls[0], 'promise 8: a rebuilt compactor calls back more or less often');
    return true;
  }

  #interfere() {
    const { random, session, chat } = this;
    const opening = chat.events.findIndex((event) => event.kind === 'user') + 1;
    const edits = this.#sometimes('edits', 0.2);
    if (edits) {
      const inPlace = random.chance(0.5);
      session.edit(random.int(0, chat.events.length - 1), { inPlace });
      if (inPlace) this.#otherBranch = undefined;
    }
    if (this.#sometimes('rewinds', 0.2)) {
      const left = session.asLastSent(session.rewind(random.int(opening, chat.events.length)));
      // A branch that was edited and left at once was never sent.
      this.#otherBranch = edits ? undefined : left;
      this.#unsettled = 2;
    } else if (this.#otherBranch && random.chance(0.2)) {
      [chat.events, this.#otherBranch] = [this.#otherBranch, session.asLastSent(chat.events)];
      this.#unsettled = 2;
    }
    if (this.#sometimes('edits', 0.04) && session.system) session.system += ' Be brief.';
    if (random.chance(0.08)) session.restore();
    if (random.chance(0.05)) session.now += 2 * 3_600_000;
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
    // The independent count leaves media out, so it would be a false figure for an error or for usage.
    if (!this.has.media && sent > this.#ceiling / 3 && this.#sometimes('overflow', 0.3)) {
      this.has.overflow = false;
      this.#ceiling = sent - 50;
      if (!(await this.#send({ overflow: random.pick(TOKEN_OVERFLOWS)(sent, this.#ceiling) }))) return false;
    }
    if (!this.has.media && this.#sometimes('usage', 0.8)) await session.observe();
    if (this.#sometimes('facts', 0.25)) {
      await session.remember(`Never touch "${chat.tag()}" <again>.\nIt is 已完成.`);
      this.#hasNewFact = true;
    }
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
    // A pin keeps its whole reply, and a server's call in that reply cannot be shortened.
    if (chat.format !== 'ai-sdk-ui' && chat.history.at(-1).type !== 'mcp_call' && this.#sometimes('pins', 0.1)) return session.step({ ...step, calls: [chat.call({ result: `${PIN} ${chat.text()}` })] });
    if (this.#sometimes('broken', 0.1)) {
      session.step({ ...step, calls: [chat.call({ result: undefined })] });
      return this.#send({ allowPending: true });
    }
    const calls = Array.from({ length: random.pick([1, 1, 1, 2, 3]) }, () => this.#call());
    if (this.#sometimes('broken', 0.15)) Object.assign(random.pick(calls), { result: undefined, approval: undefined });
    return session.step({ ...step, text: random.chance(0.5) ? chat.text() : undefined, calls });
  }
}

/** Runs the case and returns its session. A failure's message gives the seed and the settings. */
export async function runCase(seed) {
  const scenario = new Scenario(seed);
  try {
    await scenario.run();
    return scenario.session;
  } catch (cause) {
    const { format, model, policy, maxTokens } = scenario.session.options;
    const where = `SEED=${seed} (${format}, ${model}, ${policy}, ${maxTokens} tokens, request ${scenario.session.reports.length + 1})`;
    throw Object.assign(new Error(`${where}: ${cause.message}`, { cause }), { session: scenario.session });
  }
}
