// Each check of promise 9 must fail on a record that breaks it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { each } from '../promises/each.mjs';
import { falsehoods } from './truth.mjs';

const WORLD = { files: new Map([['cart.py', ['one', 'two', 'three', 'four']]]), changed: new Set(), murky: new Set() };
const LETTERS = [{ to: 'buyer@example.com', result: 'Mailbox full' }];
const file = (lines, path = 'cart.py') => ({ text: `<ctx:file path="${path}">\n${lines.join('\n')}\n</ctx:file>\n` });
const UNSURE = '<ctx:file path="cart.py" unsure>\nuno\n</ctx:file>\n';
const found = (record) => [...falsehoods({ text: '', filesChanged: [], commands: [], ...record }, LETTERS, WORLD)];

const FALSEHOODS = {
  'a line that is not in the file': [/does not hold/, file(['one', 'deux', '<ctx:gap>'])],
  'lines left out with no gap': [/out of place/, file(['one', 'three', 'four'])],
  'a wrong line number': [/out of place/, file(['<ctx:gap until line 2>', 'three', 'four'])],
  'numbered parts out of order': [/out of place/, file(['<ctx:gap until line 3>', 'three', '<ctx:gap until line 2>', 'two', '<ctx:gap>'])],
  'an end that is none': [/past the end/, file(['one', 'two'])],
  'a file marked unsure, with no call named': [/does not hold/, { text: UNSURE }],
  'a file that is gone': [/does not exist/, file(['one'], 'lib/cart.py')],
  'a change that was refused': [/listed as changed/, { filesChanged: ['./cart.py'] }],
  'a letter without its result': [/without its result/, { commands: ['buyer@example.com → sent'] }],
  'a list that is partial in silence': [/lacks the letter/, { commands: ['ls → no output'] }],
};

each(FALSEHOODS, 'a falsehood is found', ([expected, record]) => assert.match(found(record).join(), expected));

test('gaps and a caution are no falsehood', () => {
  assert.deepEqual(found(file(['one', '<ctx:gap until line 3>', 'three', '<ctx:gap>'])), []);
  assert.deepEqual(found(file(['uno', '<ctx:caution> May have changed since'])), []);
  assert.deepEqual(found({ text: `${UNSURE}<ctx:later_calls>\n- black .\n</ctx:later_calls>` }), []);
});
