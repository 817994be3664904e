import assert from 'node:assert/strict';
import { test } from 'node:test';
import { each, eachFormat, formatsExcept } from '../support/promises/each.mjs';
import { PATH, act, edit, idle, read, roomy, shell, source } from './runs.mjs';

const sorted = (session) => session.compactor.sort(session.chat.history);

function assertSorted(session, index, category, reason) {
  const found = sorted(session)[index];
  assert.equal(found.category, category, found.reason);
  assert.match(found.reason, reason);
}

eachFormat('every message gets a lifetime, a reason and a size', (format) => {
  const session = roomy({}, format);
  for (let task = 0; task < 4; task++) {
    idle(session, 2).chat.answer();
    session.chat.user();
  }
  const all = sorted(session);
  assert.deepEqual(all.map(({ index }) => index), [...session.chat.history.keys()]);
  assert.ok(all.every(({ reason, tokens }) => reason.length > 0 && tokens > 0));
  assert.deepEqual([all[0].category, all.at(-1).category], ['pinned', 'recent']);
  // One UI message holds a reply and all its output.
  const expected = ['drop', 'pinned', 'recent', 'summarize'].slice(format === 'ai-sdk-ui' ? 1 : 0);
  assert.deepEqual([...new Set(all.map(({ category }) => category))].sort(), expected);
});

each([1, 3, 5], 'recent is the last keepTurns turns', (keepTurns) => {
  const categories = sorted(idle(roomy({ keepTurns }), 8)).map(({ category }) => category);
  assert.deepEqual(categories, ['pinned', ...Array(16 - 2 * keepTurns).fill('drop'), ...Array(2 * keepTurns).fill('recent')]);
});

test('a pinned result is pinned with its call', () => {
  const session = idle(roomy({ pin: (_, index) => index === 4 }), 8);
  assert.deepEqual(sorted(session).filter(({ category }) => category === 'pinned').map(({ index }) => index), [0, 3, 4]);
});

const FILE = source('ledger');
const SUPERSEDED = {
  'a read, by the same read': [read(PATH, FILE), read(PATH, FILE)],
  'a read, by an edit': [read(PATH, FILE), edit(`/repo/${PATH}`, FILE.split('\n')[1], 'sum')],
  'a read in a shell, by a write in one': [shell(`cat ${PATH}`, FILE), shell(`cat > ${PATH} <<EOF\nexport {};\nEOF`, '')],
  'a read, by a patch': [read(PATH, FILE), { name: 'apply_patch', input: { input: `*** Begin Patch\n*** Update File: ${PATH}\n@@\n-}\n+};\n*** End Patch` } }],
  'an attempt, by the next': [shell('npm test', 'Error: 2 failing'), shell('npm test', 'All passed')],
  'under unfamiliar names': [{ name: 'ouvrir', input: { target_file: PATH }, result: FILE }, { name: 'zq9', input: { filePath: PATH, oldText: 'a', newText: 'b' } }],
  'a look-up, by the same look-up': ['open', 'paid'].map((status) => ({ name: 'get_order', input: { order: 'ZX81QT' }, result: { status } })),
};

for (const format of formatsExcept('ai-sdk-ui')) {
  each(SUPERSEDED, `in ${format}, superseded output says what took its place`, ([first, second]) => {
    const session = roomy({}, format);
    const output = act(session, first);
    const later = act(idle(session, 1), second) - 1;
    assertSorted(idle(session, 4), output, 'drop', new RegExp(`superseded: message ${later} `));
  });
}

test('a change to another file of the same name supersedes nothing', () => {
  const session = roomy();
  const output = act(session, read('api/index.ts', FILE));
  act(session, edit('web/index.ts', 'a', 'b'));
  assertSorted(idle(session, 4), output, 'drop', /^(?!superseded)/);
});

test('output that was acted on is told from reads that led nowhere', () => {
  const session = roomy();
  const [unused, empty, used] = [read('README.md', FILE), shell('grep -r refund .', ''), read(PATH, FILE)].map((call) => act(session, call));
  act(session, shell(`node ${PATH}`, 'ok'));
  idle(session, 4);
  assertSorted(session, unused, 'drop', /led nowhere/);
  assertSorted(session, empty, 'drop', /led nowhere/);
  assertSorted(session, used, 'drop', /acted on/);
});

test('finished sub-tasks, conclusions and rules are summarised, not dropped', () => {
  const session = roomy();
  const { chat } = session;
  chat.step({ text: 'The parser is at fault.' });
  chat.answer('The parser is mended.');
  chat.user('Never edit the generated files.');
  idle(session, 4);
  assertSorted(session, 1, 'summarize', /conclusions/);
  assertSorted(session, 3, 'summarize', /finished a sub-task/);
  assertSorted(session, 4, 'summarize', /user's words/);
});

test('sorting changes no state', async () => {
  const session = idle(roomy(), 6);
  await session.send();
  const { state } = session.compactor;
  sorted(idle(session, 2));
  assert.deepEqual(session.compactor.state, state);
});
