// Checks the promises on each request of one conversation, from the outside.
// Promise 8 needs two compactors, so `Session` checks it. Promise 9 needs to know what really happened: see `world/`.
import { tagsIn } from './conversations/content.mjs';
import { WRITERS } from './conversations/writers.mjs';
import { countText, sum } from './promises/count.mjs';
import { ThinkingBinding } from './promises/thinking.mjs';
import { countMarkers, stringsIn, viewOf } from './promises/view.mjs';
import { violations } from './validity.mjs';
import { bindsThinking } from './validity/models.mjs';

/** Put this in a callback's reply that must not be used. */
export const RUBBISH = 'RUBBISH';

const TOOL_PREAMBLE = 700;
const BRIDGE = 'Understood.';
const WORD = /(?<=^|[ "\n])[A-Za-z0-9]{4,}/g;
const OPENING_ROLES = new Set(['system', 'developer', 'user']);
const excerpt = (text) => JSON.stringify(text.length > 90 ? `${text.slice(0, 90)}…` : text);
const firstDifference = (before, after) => before.findIndex((unit, at) => unit.view.bytes !== after[at]?.view.bytes || unit.role !== after[at].role);
const ends = (items) => (items.length > 2 ? [items[0], items.at(-1)] : items);

/** No model counts fewer for an image. */
const leastImageTokens = (model) => (model.includes('gemini-3') ? 1000 : 4);
const isOurs = (message) => stringsIn(message).some((text) => /^<ctx:(record|note)>/.test(text));

function* under(promise, problems) {
  for (const problem of problems) yield `promise ${promise}: ${problem}`;
}

/**
 * A call is `{ history, system, tools, overflow, allowPending, facts, lapsedFacts, mayBreakPrefix, mayStripReasoning }`.
 * `facts` must be in the request; `lapsedFacts` may be. A history that has lost messages comes with the length of its
 * `opening`, and with the `unlistedTags` of what it lost.
 */
export class PromiseChecker {
  thinking = new ThinkingBinding();
  #views = new WeakMap();
  #snapshots = new Map();
  #sealed = new Set();
  #recalled = new Set();
  #hasOverflowed = false;
  #last;

  /** @param {{ format: string, model: string, maxTokens: number, reserveTokens?: number, pin?: Function }} settings */
  constructor(settings) {
    this.settings = settings;
  }

  /** The independent count of a request. */
  count({ messages, system, tools }) {
    const perImage = leastImageTokens(this.settings.model ?? '');
    return sum(this.#units(messages), ({ view }) => view.tokens + view.images * perImage) + 3 * messages.length + sum(stringsIn([system, tools]), countText);
  }

  /**
   * The promises that `result` breaks.
   * @param {(ref: string) => string | undefined} recall
   * @returns {string[]}
   */
  check(call, result, recall) {
    const given = this.#given(call.history);
    const sent = this.#units(result.messages);
    const own = new Set(given.map((unit) => unit.view));
    const texts = sent.flatMap((unit) => unit.view.texts);
    const request = {
      ...call,
      ...result,
      given,
      sent,
      head: JSON.stringify([call.system, call.tools]),
      written: sent.map((unit) => unit.view).filter((view) => !own.has(view)),
      holds: (text) => texts.includes(text) || texts.some((whole) => whole.includes(text)),
    };
    const broken = [
      ...under(1, this.#fits(request)),
      ...under(2, this.#isAccepted(request)),
      ...under(3, result.system === call.system ? this.#keepsPinned(request) : ['the system prompt was changed']),
      ...under(4, this.#extendsLast(request)),
      ...under(5, this.#reportsLosses(request, recall)),
      ...under(6, request.written.some((view) => view.bytes.includes(RUBBISH)) ? ['a bad reply was used'] : []),
      ...under(7, this.leaks(call, request.written.flatMap((view) => view.tags))),
      ...under(10, this.#isUnharmed(request)),
    ];
    this.#last = request;
    return broken;
  }

  /** The promises broken by failing with `error`. */
  checkFailure(call, error) {
    if (error.code !== 'cannot_fit') return [`promise 6: the request failed with ${error.stack}`];
    // The provider has just refused a request, and there may be no smaller one.
    if (call.overflow) return [];
    const { history, facts = [], lapsedFacts = [] } = call;
    const pinned = this.#pinned({ history }).flatMap((index) => {
      // A pin keeps its whole reply, and what a server's call gave in that reply cannot be shortened.
      const start = history.findLastIndex((item, at) => at < index - 1 && (item.role === 'user' || item.type === 'function_call_output'));
      return [history[index], ...history.slice(start + 1, index).filter((item) => item.type === 'mcp_call')];
    });
    const tokens = this.count({ ...call, messages: pinned }) + sum([...facts, ...lapsedFacts], countText);
    const ceiling = this.settings.maxTokens;
    // Room for another vocabulary, a margin, the record's frame, a tool preamble and each pinned message's turn.
    const atMost = 2 * tokens + 400 + (call.tools ? TOOL_PREAMBLE : 0) + 100 * pinned.length + (this.settings.reserveTokens ?? 0);
    return atMost > ceiling ? [] : [`promise 10: cannot_fit with only ${tokens} pinned tokens of ${ceiling} (${error.message})`];
  }

  /** Which of `tags` belong to no message or fact of this branch. */
  leaks({ history, facts = [], lapsedFacts = [], unlistedTags = [] }, tags) {
    if (tags.length === 0) return [];
    const known = new Set([...this.#units(history).flatMap((unit) => unit.view.tags), ...unlistedTags, ...tagsIn([...facts, ...lapsedFacts].join())]);
    return tags.filter((tag) => !known.has(tag)).map((tag) => `${tag} is not from this history`);
  }

  /** Whether any message seen so far was changed. Call it at the end, and before editing one in place. */
  checkUntouched() {
    const changed = [...this.#snapshots].filter(([source, json]) => JSON.stringify(source) !== json);
    this.#snapshots.clear();
    this.#views = new WeakMap();
    return changed.map(([, json]) => `promise 5: the caller's message was changed: ${excerpt(json)}`);
  }

  /** Messages, or for the UI format their parts, because there a message grows with each step. */
  #units(messages) {
    const units = [];
    for (const [index, message] of messages.entries()) {
      for (const source of this.settings.format === 'ai-sdk-ui' ? message.parts : [message]) {
        if (source.type === 'step-start') continue;
        if (!this.#views.has(source)) this.#views.set(source, viewOf(source));
        units.push({ index, role: message.role, source, view: this.#views.get(source) });
      }
    }
    return units;
  }

  #given(history) {
    const units = this.#units(history);
    for (const { source, view } of units) {
      if (this.#snapshots.has(source)) continue;
      this.#snapshots.set(source, JSON.stringify(source));
      for (const value of view.sealed) this.#sealed.add(value);
    }
    return units;
  }

  #pinned({ history, opening = history.findIndex((message) => !OPENING_ROLES.has(message.role)) }) {
    const isPinned = (index) => opening < 0 || index < opening || this.settings.pin?.(history[index], index);
    return [...history.keys()].filter((index) => isPinned(index) && !isOurs(history[index]));
  }

  *#fits(request) {
    const { maxTokens, reserveTokens = 0 } = this.settings;
    const { report, overflow } = request;
    request.tokens = this.count(request);
    if (report.tokens > maxTokens) yield `${report.tokens} tokens reported, over ${maxTokens}`;
    if (request.tokens + reserveTokens > maxTokens) yield `${request.tokens} tokens counted (${report.tokens} reported) and ${reserveTokens} reserved, over ${maxTokens}`;
    // In a request as small as a record's frame, two counts may disagree on which is the smaller.
    const isSmaller = !(request.tokens >= this.#last?.tokens) || (request.tokens < 500 && report.tokens < this.#last.report.tokens);
    if (overflow && overflow.status !== 429 && !isSmaller) yield `${request.tokens} tokens after ${this.#last.tokens} overflowed`;
  }

  *#isAccepted(request) {
    const { format, model } = this.settings;
    const { messages, report, written, given } = request;
    const found = violations(format, messages, { ...request, model });
    // A history may suit a strict template only because its next reply is not yet there. Then nothing of ours could.
    const answered = () => [...request.history, ...WRITERS[format].reply({ id: 0, text: 'So.', calls: [] }, model)];
    const isOutOfTurn = (problem) => problem.startsWith('alternation');
    const isDoomed = () => ['gemma', 'mistral'].some((template) => violations(format, answered(), { template }).some(isOutOfTurn));
    yield* found.filter((problem) => !(isOutOfTurn(problem) && isDoomed()));
    if (bindsThinking(model)) yield* this.thinking.check(request.head, request.sent);
    for (const index of report.markers) if (countMarkers(messages[index] ?? null) === 0) yield `marker_missing: none in message ${index}`;
    for (const value of written.flatMap((view) => view.sealed)) {
      // A bridge of ours has empty reasoning, where the provider wants the field.
      if (value !== '' && !this.#sealed.has(value)) yield `altered: arguments, reasoning or opaque content ${excerpt(value)}`;
    }
    const isTorn = (view) => view.texts.some((text) => !text.isWellFormed());
    if (written.some(isTorn) && !given.some((unit) => isTorn(unit.view))) yield 'torn_character: a cut fell inside a character';
  }

  *#keepsPinned({ history, opening, given, facts = [], holds }) {
    const pinned = new Set(this.#pinned({ history, opening }));
    for (const { index, view } of given) {
      if (pinned.has(index) && !view.texts.every(holds)) yield `pinned message ${index} is not there word for word`;
    }
    for (const fact of facts) if (!holds(fact)) yield `the fact ${excerpt(fact)} is not there word for word`;
  }

  *#extendsLast({ given, sent, head, report, mayBreakPrefix, mayStripReasoning }) {
    const last = this.#last;
    if (!last || mayBreakPrefix || last.head !== head) return;
    if (firstDifference(last.given, given) >= 0 && firstDifference(last.sent, given) >= 0) return;
    if (report.compacted) {
      // A window counts turns, so it moves even when they are shorter than the note that replaces them.
      if (report.tokens >= report.tokensBefore && report.cause !== 'window') yield `a compaction (${report.cause}) went from ${report.tokensBefore} to ${report.tokens} tokens`;
      return;
    }
    if (mayStripReasoning && report.warnings.some((warning) => warning.startsWith('reasoning_stripped'))) return;
    // A UI part holds its own result, so one that was still waiting for it has to change.
    const pending = last.sent.findIndex((unit) => unit.source.state === 'input-available');
    const at = firstDifference(pending < 0 ? last.sent : last.sent.slice(0, pending), sent);
    if (at >= 0) yield `message ${last.sent[at].index} changed with no compaction, from ${excerpt(last.sent[at].view.bytes)} to ${excerpt(sent[at]?.view.bytes ?? '')}`;
  }

  /** Until a provider has refused a request, no figure that it gave may lower the ceiling or make a small request too large. */
  *#isUnharmed({ given, head, tools, report, overflow, facts = [], lapsedFacts = [] }) {
    const { maxTokens, reserveTokens = 0 } = this.settings;
    this.#hasOverflowed ||= overflow !== undefined && overflow.status !== 429;
    if (this.#hasOverflowed) return;
    if (report.maxTokens < maxTokens) yield `the ceiling fell to ${report.maxTokens} with no overflow`;
    if (report.cause !== 'ceiling') return;
    const bytes = Buffer.byteLength([head, ...facts, ...lapsedFacts, ...given.map(({ view }) => view.bytes)].join());
    if (bytes + reserveTokens + (tools ? TOOL_PREAMBLE : 0) < maxTokens && given.every(({ view }) => view.images === 0)) yield `a history of ${bytes} bytes is said to reach the ceiling`;
  }

  *#reportsLosses({ given, sent, report, holds }, recall) {
    const kept = new Set(sent.map((unit) => unit.view));
    const reported = Map.groupBy(report.removed, (entry) => entry.index);
    // What we wrote into a result that was fed back is ours to replace.
    const isCallers = ({ source, view }) => view.texts[0] !== BRIDGE && !isOurs(source);
    const gone = given.filter((unit) => !kept.has(unit.view) && unit.view.texts.length > 0 && isCallers(unit));
    for (const { index, view } of gone) {
      if (!reported.has(index) && !view.texts.every(holds)) yield `message ${index} lost text that is not reported`;
    }
    // A recall reads the whole history, so only the ends of each new loss are tried.
    const fresh = gone.filter((unit) => reported.has(unit.index) && !this.#recalled.has(unit.source));
    for (const { source } of fresh) this.#recalled.add(source);
    for (const { index, view } of ends(fresh)) {
      const recalled = reported.get(index).map((entry) => recall(entry.ref) ?? '').join('\n');
      const words = view.texts.filter((text) => !holds(text)).flatMap((text) => ends(text.match(WORD) ?? []));
      const missing = words.find((word) => !recalled.includes(word));
      if (missing) yield `recalling message ${index} does not give back "${missing}"`;
    }
  }
}
