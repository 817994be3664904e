import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replay } from 'context-compactor/replay';
import { Conversation } from '../support/conversations.mjs';

const LINE = 'const rows = await ledger.select(where)';
/** Too long for the record to quote. */
const FILE = `${'check(rows)\n'.repeat(3000)}${LINE}\n${'done()\n'.repeat(3000)}`;
const says = (content) => [{ role: 'assistant', content }, { role: 'user', content: 'Go on.' }];
const runs = (code) => [{ role: 'assistant', content: `Next.\n\`\`\`bash\n${code}\n\`\`\`` }, { role: 'user', content: '<returncode>0</returncode>' }];
const calls = (input, result = 'ok', id = `call_${Object.values(input).join().length}`) => [
  { role: 'assistant', content: null, tool_calls: [{ id, type: 'function', function: { name: 'act', arguments: JSON.stringify(input) } }] },
  { role: 'tool', tool_call_id: id, content: result },
];

/** What `later` lacks once `early` has left the window. */
function lacking(early, later, { recent = [], ...extra } = {}) {
  const chat = new Conversation('openai-chat');
  chat.user('Find the fault.');
  for (let step = 0; step < 8; step++) chat.step();
  const [task, ...steps] = chat.history;
  const sent = [task, ...early, ...steps, ...recent];
  const messages = [...sent, ...later];
  const [none, windowed] = replay({ model: chat.model, messages, ...extra }, { policies: ['sliding-window'], keepTurns: 2 }).runs;
  assert.equal(none.blindSteps, 0);
  const turn = windowed.turns.find(({ upTo }) => upTo === sent.length);
  assert.equal(turn.blind, turn.missing.length > 0);
  return turn.missing;
}
const texts = (missing) => missing.map(({ text }) => text);

test('a blind step names the text, the reply that needed it and the message that held it', () => {
  const [early, later] = [calls({ query: 'fault' }, 'The fault is in reconcileLedgerRows.'), says('I will change reconcileLedgerRows and add brandNewHelper.')];
  assert.deepEqual(lacking(early, later), [{
    text: 'reconcileLedgerRows',
    neededBy: { index: 19, excerpt: later[0].content },
    heldBy: { index: 2, excerpt: early[1].content },
  }]);
  assert.deepEqual(lacking(early, later, { tools: [{ description: 'Calls reconcileLedgerRows' }] }), []);
});

test('the agent\'s own phrases and commands are no loss', () => {
  const phrase = says('Now I will run the whole suite with myOwnWord again.');
  const command = calls({ command: 'grep -rn fault --exclude-dir=node_modules .', description: 'Search every file for the fault', workdir: '/work', timeout: 9 });
  assert.deepEqual([lacking(phrase, phrase), lacking(command, command)], [[], []]);
});

test('editing a file that the agent wrote and can no longer see is a loss, in a call or a code block', () => {
  assert.ok(texts(lacking(calls({ content: FILE }), calls({ old: LINE, new: '' }))).includes(LINE));
  assert.ok(texts(lacking(runs(FILE), runs(LINE))).includes(LINE));
});

test('a patch needs the lines that it removes', () => {
  const patch = `*** Begin Patch\n*** Update File: rows\n@@\n-${LINE}\n+done()\n*** End Patch`;
  assert.ok(texts(lacking(calls({ path: 'rows' }, FILE), calls({ input: patch }))).includes(LINE));
});

test('a patch\'s headers, and the folders of a path, are no loss', () => {
  const patch = (line) => calls({ input: `*** Begin Patch\n*** Update File: /home/someone/work/ledger/rows\n@@\n${FILE}\n+${line}\n*** End Patch`, cwd: '/home/someone/work/ledger/source' });
  assert.deepEqual(texts(lacking(patch('one'), patch('second'))), [LINE, 'ledger.select']);
});

test('text that the prompt holds within a longer line is not missing', () => {
  const [early, later] = [calls({ path: 'rows' }, FILE), calls({ old: LINE, new: '' })];
  assert.ok(texts(lacking(early, later)).includes(LINE));
  assert.deepEqual(lacking(early, later, { recent: calls({ pattern: 'await' }, `src/rows.ts:3:  ${LINE}`) }), []);
});

test('a long list is cut at ten, and an excerpt at whole characters', () => {
  const names = Array.from({ length: 30 }, (_, index) => `ledger_row_${index}`);
  const missing = lacking(calls({ query: 'rows' }, `${'語'.repeat(500)} ${names.join(' ')}`), says(names.join(', ')));
  assert.deepEqual(texts(missing), names.slice(0, 10));
  assert.match(missing[0].heldBy.excerpt, /^…語+ ledger_row_0 .*…$/);
});
