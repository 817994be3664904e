// Which facts a request must hold, and which it may, by the rules in docs/state.md.
const startsWith = (events, start) => start.every((event, index) => events[index] === event);

/** The place of the newest user message in `sent`, if `events` has another there, all else the same, and a reply to it. */
function restatedAt(sent, events) {
  const at = sent.findLastIndex((event) => event.kind === 'user');
  const isReplaced = at >= 0 && events[at] !== sent[at] && events[at]?.kind === 'user' && startsWith(events.with(at, sent[at]), sent);
  return isReplaced && events.slice(at + 1).some((event) => event.signature) ? at : -1;
}

export class FactLedger {
  /** The events of the last request. */
  sent = [];
  /** The history has gone back to an earlier result, so its messages do not show which turns it shares with the last. */
  isFromEarlierResult = false;
  /** A fact is owed while the history starts with `whole`, and allowed while it starts with `least`. A new one has neither. */
  #facts = [];

  get texts() {
    return this.#facts.map((fact) => fact.text);
  }

  add(text) {
    this.#facts.push({ text, isOwed: true });
  }

  remove(text) {
    this.#facts = this.#facts.filter((fact) => fact.text !== text);
  }

  /** After a change that the compactor cannot tell from a rewind. */
  stopOwing() {
    for (const fact of this.#facts) fact.isOwed &&= !fact.whole;
  }

  /** After a change to messages that show neither which turns the facts followed nor whether those are still there. */
  loseTrack() {
    this.stopOwing();
    for (const fact of this.#facts) fact.least &&= [];
  }

  /** `facts` must be in a request for these events, and `lapsedFacts` may be. */
  expected(events) {
    const allowed = this.#after(events).filter((fact) => startsWith(events, fact.least));
    const texts = (isOwed) => allowed.filter((fact) => fact.isOwed === isOwed).map((fact) => fact.text);
    return { facts: texts(true), lapsedFacts: texts(false) };
  }

  noteRequest(events) {
    this.#facts = this.#after(events);
    this.sent = [...events];
  }

  #after(events) {
    const differs = this.sent.findIndex((event, index) => events[index] !== event);
    const shared = differs < 0 ? this.sent : this.sent.slice(0, differs);
    const restated = restatedAt(this.sent, events);
    const renewed = (start) => (restated >= 0 && start[restated] === this.sent[restated] ? start.with(restated, events[restated]) : start);
    return this.#facts.map((fact) => {
      // An event of several messages may be shared in part, and a call that still waits is not yet settled.
      const whole = fact.whole ? renewed(fact.whole) : events.slice(0, shared.length + Number(differs >= 0));
      const settled = this.isFromEarlierResult ? [] : shared.slice(0, shared.at(-1)?.kind === 'aborted' ? -1 : undefined);
      const least = fact.least ? renewed(fact.least) : settled;
      const isRestated = fact.isRestated || (fact.whole && whole !== fact.whole);
      return { ...fact, whole, least, isRestated, isOwed: fact.isOwed && startsWith(events, whole) && !(isRestated && this.isFromEarlierResult) };
    });
  }
}
