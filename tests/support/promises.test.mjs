// Each check of a promise must fail on a result that breaks it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { Conversation } from './conversations.mjs';
import { PromiseChecker, RUBBISH } from './promises.mjs';
import { countText } from './promises/count.mjs';
import { each } from './promises/each.mjs';

const user = (content) => ({ role: 'user', content });
const note = (content) => [{ role: 'assistant', content: 'Understood.' }, user(content)];
const resultOf = (messages, report) => ({ messages, report: { compacted: false, tokens: 1, tokensBefore: 2, removed: [], markers: [], ...report } });
const removed = (...indices) => ({ compacted: true, removed: indices.map((index) => ({ index, ref: `m${index}` })) });

/** A task and three steps, each made in reply to a request that was sent unchanged. */
function checked(model = 'claude-sonnet-4-6') {
  const chat = new Conversation('anthropic', { model });
  const checker = new PromiseChecker({ format: 'anthropic', model, maxTokens: 2000 });
  const check = (result, call) => checker.check({ history: chat.history, ...call }, result, (ref) => JSON.stringify(chat.history[ref.slice(1)]));
  chat.user();
  for (let turn = 0; turn < 3; turn++) {
    assert.deepEqual(check(resultOf(chat.history)), []);
    checker.thinking.generated(chat.step({ reasoning: chat.text() }).signature);
  }
  return { checker, check, history: chat.history };
}

const withBlock = (history, index, change) => history.with(index, { ...history[index], content: history[index].content.flatMap(change) });
const withoutThinking = (history, index) => withBlock(history, index, (block) => (block.type === 'thinking' ? [] : block));

/** The problem to expect, the result that has it, and the rest of the call. */
const BREACHES = {
  'a reported count over the ceiling': [/^promise 1.*reported/, (h) => resultOf(h, { tokens: 2001 })],
  'a true count over the ceiling': [/^promise 1.*counted/, (h) => resultOf([...h, ...note('word '.repeat(2000))])],
  'no shrinking after an overflow': [/^promise 1.*overflowed/, resultOf, { overflow: new Error('too long') }],
  'an invalid request': [/^promise 2: empty_text/, (h) => resultOf([...h, ...note(' ')])],
  'changed arguments': [/^promise 2: altered/, (h) => resultOf(withBlock(h, 5, (block) => (block.input ? { ...block, input: { path: '…' } } : block)), removed(5))],
  'half a character': [/^promise 2: torn/, (h) => resultOf([...h, ...note('\ud83d')])],
  'a marker that is only reported': [/^promise 2: marker_missing/, (h) => resultOf(h, { markers: [0] })],
  'a reworded task': [/^promise 3: pinned/, (h) => resultOf(h.with(0, user('Do it.')), removed(0))],
  'a missing fact': [/^promise 3: the fact/, resultOf, { facts: ['It is closed.'] }],
  'a changed system prompt': [/^promise 3: the system/, resultOf, { system: 'Be brief.' }],
  'a changed prefix': [/^promise 4: message 1/, (h) => resultOf(h.toSpliced(1, 0, ...note('A note.')))],
  'reordered keys': [/^promise 4: message 0/, (h) => resultOf(h.with(0, { content: h[0].content, role: 'user' }))],
  'a compaction that grows': [/^promise 4: a compaction/, (h) => resultOf(h, { compacted: true, tokens: 2 })],
  'a silent loss': [/^promise 5: message 2/, (h) => resultOf(h.toSpliced(1, 2), removed(1))],
  'a wrong reference': [/^promise 5: recalling/, (h) => resultOf(h.toSpliced(1, 2), { compacted: true, removed: [1, 2].map((index) => ({ index, ref: 'm1' })) })],
  'a bad reply': [/^promise 6/, (h) => resultOf([...h, ...note(RUBBISH)])],
  'a ceiling that fell for no reason': [/^promise 10/, (h) => resultOf(h, { maxTokens: 900 })],
  'text from elsewhere': [/^promise 7/, (h) => resultOf([...h, ...note('q9999999z')])],
};

each(BREACHES, 'a breach is found', ([expected, make, call]) => {
  const { check, history } = checked();
  const found = check(make(history), call);
  assert.equal(found.length, 1, found.join('\n'));
  assert.match(found[0], expected);
});

test('a marker and a reported compaction are no breach', () => {
  const { check, history } = checked();
  const marked = user([{ type: 'text', text: history[0].content, cache_control: { type: 'ephemeral' } }]);
  assert.deepEqual(check(resultOf(history.with(0, marked), { markers: [0] })), []);
  assert.deepEqual(check(resultOf(history.toSpliced(1, 2), removed(1, 2))), []);
});

test('bound thinking may lose its oldest block, but not its prefix or a block in the middle', () => {
  const { check, history } = checked('claude-opus-5-5');
  assert.deepEqual(check(resultOf(withoutThinking(history, 1), removed())), []);
  assert.match(check(resultOf(withoutThinking(history, 3), removed())).join(), /thinking_gap/);
  assert.match(check(resultOf(history.toSpliced(1, 2), removed(1, 2))).join(), /thinking_rebound/);
});

test('a change to the history is found', () => {
  const { checker, history } = checked();
  history[1].content[0].cache_control = { type: 'ephemeral' };
  assert.match(checker.checkUntouched().join(), /^promise 5/);
});

test('only a pinned part that is too large excuses a failure', () => {
  const { checker, history } = checked();
  assert.deepEqual(checker.checkFailure({ history, system: 'word '.repeat(2000) }, { code: 'cannot_fit' }), []);
  assert.match(checker.checkFailure({ history }, { code: 'cannot_fit' }).join(), /^promise 10/);
  assert.match(checker.checkFailure({ history }, new Error('boom')).join(), /^promise 6/);
});

each(['prose', 'code', 'log', 'cjk', 'minified'], 'counting line by line gives the count of the whole', (style) => {
  const text = new Conversation('anthropic').text(50, style);
  assert.equal(countText(text), countTokens(text));
});
