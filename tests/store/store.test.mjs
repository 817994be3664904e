import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { Conversation } from '../support/conversations.mjs';
import { mentions, refusal, stored } from '../support/promises/session.mjs';
import { FORMATS } from '../support/validity.mjs';
import { countLoaded, storeOf, summarize } from './stored.mjs';

/** A run whose compactor is rebuilt for every call, as in a Worker. */
class Run {
  state = null;

  constructor(format = 'anthropic', options = {}) {
    this.chat = new Conversation(format);
    this.chat.user();
    this.options = { format, model: this.chat.model, maxTokens: 6000, summarize, ...options };
  }

  get compactor() {
    return createCompactor({ ...this.options, state: this.state });
  }

  async send(options, store = storeOf(this.chat.history)) {
    const { compactor } = this;
    try {
      return { ...(await compactor.compact(store, { now: 0, ...options })), store };
    } finally {
      this.state = stored(compactor.state);
    }
  }

  /** Ends on a turn that did not compact. */
  async work(turns) {
    for (let turn = 0; ; turn++) {
      if (turn % 10 === 9) {
        this.chat.answer();
        this.chat.user();
      }
      this.chat.step();
      const sent = await this.send();
      if (turn >= turns && !sent.report.compacted) return sent;
    }
  }
}

for (const format of FORMATS) {
  test(`a turn of tool calls loads the live turns, the task and a pin, and little else (${format})`, async () => {
    const run = new Run(format, { pin: (message) => mentions(message, 'Keep me.') });
    await run.work(20);
    run.chat.answer();
    run.chat.user('Keep me.');
    await run.work(100);
    const { messages, store } = await run.work(0);
    assert.ok(mentions(messages, 'Keep me.'));
    assert.ok(store.loaded.length <= 3, JSON.stringify(store.loaded));
    assert.ok(countLoaded(store) <= messages.length + 10, `${countLoaded(store)} of ${store.length} were loaded for ${messages.length}`);
  });
}

test('a regenerated reply and an edit of a live turn are noticed without loading old turns', async () => {
  const run = new Run();
  await run.work(80);
  await run.work(1);
  const oldTag = run.chat.edit(run.chat.events.length - 1);
  const edited = await run.send();
  assert.ok(!mentions(edited.messages, oldTag));
  run.chat.events.pop();
  const rewound = await run.send();
  assert.equal(rewound.messages.length, edited.messages.length - 2);
  for (const { store } of [edited, rewound]) assert.ok(countLoaded(store) < store.length / 2);
});

test('`reread` takes an old message out of the record once it has been edited', async () => {
  const run = new Run();
  run.chat.answer();
  const said = run.chat.user('Our door code is 4417.');
  assert.ok(mentions((await run.work(60)).messages, '4417'));
  said.messages[0] = { role: 'user', content: 'Our door code is secret.' };
  const { messages, report } = await run.send({ reread: true });
  assert.ok(!mentions([messages, run.state], '4417'));
  assert.match(report.warnings.join(), /history_changed/);
  await assert.rejects(run.send({ reread: 'yes' }), refusal('invalid_options', /reread/));
});

test('the state of another conversation, or one whose quotes are damaged, puts nothing false in the request', async () => {
  const [ours, theirs] = [new Run(), new Run()];
  const { messages } = await ours.work(60);
  ours.state.ledger.text = ours.state.ledger.text.replaceAll('q', 'Q');
  assert.deepEqual((await ours.send()).messages, messages);
  const { store } = await ours.send();
  assert.ok(countLoaded(store) < store.length / 2, 'the state was mended');

  theirs.chat = new Conversation('anthropic', { seed: 5 });
  theirs.chat.user();
  for (let turn = 0; turn < 90; turn++) theirs.chat.step();
  theirs.state = ours.state;
  assert.doesNotMatch(JSON.stringify((await theirs.send()).messages), /q1\d{6}z/);
});

test('reading a condensed file again counts as repeated work, as it does with an array', async () => {
  const run = new Run();
  const array = createCompactor(run.options);
  const first = run.chat.call();
  for (let turn = 0; turn <= 60; turn++) {
    run.chat.step({ calls: [turn === 2 || turn === 60 ? { ...first, id: `call_at_${turn}` } : run.chat.call()] });
    await Promise.all([run.send(), array.compact(run.chat.history, { now: 0 })]);
  }
  assert.equal(array.metrics().repeatedWork.count, 1);
  assert.deepEqual(run.compactor.metrics().repeatedWork, array.metrics().repeatedWork);
});

const FAULTS = {
  throws: [() => { throw new Error('disk gone'); }, /slice\(\d+, \d+\)` threw: Error disk gone/],
  rejects: [() => Promise.reject(new Error('disk gone')), /threw: Error disk gone/],
  'gives too few': [(messages) => messages.slice(1), /must give an array of \d+ messages, not \d+/],
  'gives too many': [(messages) => [...messages, messages[0]], /must give an array/],
  'gives nothing': [() => undefined, /must give an array/],
  'gives rows that were not parsed': [(messages) => messages.map((message) => JSON.stringify(message)), /history\[\d+\] is ".*not a message/s],
};

for (const [fault, [spoil, message]] of Object.entries(FAULTS)) {
  test(`a slice that ${fault} is a clear error at any point of a compaction, and nothing is lost`, async () => {
    let summaries = 0;
    const run = new Run('openai-chat', { summarize: (request) => (summaries++, summarize(request)) });
    await run.work(60);
    for (let turn = 0; turn < 8; turn++) run.chat.step();
    const [state, before] = [run.state, summaries];
    const expected = await run.send({ force: true });
    const bought = summaries - before;
    for (let failing = 1; failing <= expected.store.loaded.length; failing++) {
      [run.state, summaries] = [state, 0];
      const store = storeOf(run.chat.history, { isAsync: false });
      const slice = (from, to) => (store.loaded.length + 1 === failing ? spoil(store.slice(from, to)) : store.slice(from, to));
      await assert.rejects(run.send({ force: true }, { length: store.length, slice }), refusal('invalid_history', message));
      assert.deepEqual((await run.send({ force: true })).messages, expected.messages);
      assert.equal(summaries, bought);
    }
  });
}

test('a length that is no count is refused, and a signal ends a slice that hangs', async () => {
  const { compactor } = new Run();
  for (const length of [undefined, -1, 1.5, '3', Promise.resolve(3)]) await assert.rejects(compactor.compact({ length, slice: () => [] }), refusal('invalid_history', /history\.length/));
  await assert.rejects(compactor.compact({ length: 1e9, slice: () => [] }), refusal('too_large'));
  const stop = new AbortController();
  const hanging = compactor.compact({ length: 1, slice: () => new Promise(() => {}) }, { signal: stop.signal });
  stop.abort(new Error('stopped'));
  await assert.rejects(hanging, /stopped/);
});

test('one compactor takes arrays and stores in turn, also from within its summariser', async () => {
  const chat = new Conversation('openai-chat');
  chat.user('Mend the fence.');
  const options = { format: 'openai-chat', model: chat.model, maxTokens: 5000 };
  async function searching(request) {
    assert.equal(mixed.recall(chat.history, 'the fence'), 'Mend the fence.');
    assert.equal(await mixed.recall(storeOf(chat.history), 'the fence'), 'Mend the fence.');
    return summarize(request);
  }
  const [plain, mixed] = [createCompactor({ ...options, summarize }), createCompactor({ ...options, summarize: searching })];
  for (let turn = 0; turn < 60; turn++) {
    chat.step();
    assert.deepEqual(await mixed.compact(turn % 7 ? storeOf(chat.history) : chat.history, { now: 0 }), await plain.compact(chat.history, { now: 0 }));
  }
  assert.equal(await mixed.runTool('remember_fact', { fact: 'It is oak.' }, storeOf([])), 'Remembered.');
  assert.equal(await mixed.runTool('read_file', {}, storeOf([])), undefined);
});

test('a screenshot is counted by its size and sent whole', async () => {
  const data = 'iVBORw0KGgo'.padEnd(400_000, 'A');
  const history = Array.from({ length: 121 }, (_, nth) => (nth % 2 ? { role: 'assistant', content: `Seen ${nth}.` } : { role: 'user', content: [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data } }] }));
  const compact = (given) => createCompactor({ format: 'anthropic', model: 'claude-sonnet-4-6' }).compact(given, { now: 0 });
  assert.deepEqual(await compact(storeOf(history)), await compact(history));
});

test('a first call on 40 MB goes in stages, shows the summariser all that the user said, and finds an old message again', async () => {
  const log = (turn) => `row ${turn} of the nightly export is unchanged\n`.repeat(500);
  const message = (index) => {
    const turn = Math.floor(index / 4);
    const call = turn === 3 ? { name: 'remember_fact', arguments: '{"fact":"The yard shuts at six."}' } : { name: 'run', arguments: `{"command":"export ${turn}"}` };
    return [
      { role: 'user', content: `Check batch b${turn}x.` },
      { role: 'assistant', content: null, tool_calls: [{ id: `c${turn}`, type: 'function', function: call }] },
      { role: 'tool', tool_call_id: `c${turn}`, content: turn === 3 ? 'Remembered.' : log(turn) },
      { role: 'assistant', content: 'It is in order.' },
    ][index % 4];
  };
  const [turns, shown] = [1800, new Set()];
  let [longest, summaries] = [0, 0];
  const store = { length: 4 * turns + 1, slice: (from, to) => ((longest = Math.max(longest, to - from)), Array.from({ length: to - from }, (_, nth) => message(from + nth))) };
  const noting = (request) => (summaries++, request.prompt.match(/b\d+x/g)?.forEach((name) => shown.add(name)), summarize(request));
  const run = new Run('openai-chat', { maxTokens: 50_000, summarize: noting });
  const { messages, report } = await run.send({}, store);
  assert.ok(report.tokens <= 50_000 && longest <= 256);
  assert.ok(mentions(messages, 'The yard shuts at six.'));
  for (let turn = 0; turn < turns; turn++) assert.ok(shown.has(`b${turn}x`) || mentions(messages, `b${turn}x`), `turn ${turn}`);
  assert.ok(JSON.stringify(run.state).length < 512 * 1024);
  assert.deepEqual((await run.send({}, store)).messages, messages);
  assert.equal(await run.compactor.recall(store, 'row 900 of'), log(900));
  assert.equal(await run.compactor.recall(store, report.removed.find(({ index }) => index === 402).ref), log(100));

  // A state that has had room for only its last record, and a rewind that undoes that.
  run.state.decisions.checkpoints.splice(0, run.state.decisions.checkpoints.length - 1);
  const bought = summaries;
  const rewound = await run.send({}, { ...store, length: store.length - 4 });
  assert.match(rewound.report.warnings.join(), /history_changed/);
  assert.ok(summaries - bought < bought / 2, `${summaries - bought} of ${bought} summaries were bought again`);
});
