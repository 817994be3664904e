import assert from 'node:assert/strict';
import { test } from 'node:test';
import { png } from '../support/conversations/content.mjs';
import { each, eachFormat } from '../support/promises/each.mjs';
import { mentions } from '../support/promises/session.mjs';
import { PATH, act, edit, idle, read, roomy, shell, source } from './runs.mjs';

const FILE = source('ledger');
const LINES = FILE.split('\n');
const NEW_LINE = '  const ledgerTotal1 = entry.amounts[1] * rates.daily + fees.flat;';

/** A record is smaller than what it replaces, so a file fits whole only if there is something else to drop. */
const underWay = (options, format) => idle(roomy(options, format), 10);
const condense = async (session) => (await idle(session, 4).send({ force: true })).report.record.text;
const fileIn = (text, path = PATH) => text.split(`<ctx:file path="${path}">\n`)[1]?.split('</ctx:file>')[0] ?? '';
const outlinesIn = (text) => text.match(/<ctx:gap.*>|<ctx:outlines[^]*<\/ctx:outlines>/g).join('\n');

const CHANGED = FILE.replace(LINES[5], NEW_LINE);

eachFormat('a file in use is shown once, whole and as it now stands', async (format) => {
  const session = underWay({}, format);
  act(session, read(PATH, FILE), edit(PATH, LINES[5], NEW_LINE));
  const text = await condense(session);
  assert.equal(fileIn(text), `${CHANGED}\n`);
  assert.equal(text.split('<ctx:file ').length, 2);
});

test("a viewer's line numbers come off, so that the text can be edited from", async () => {
  const session = underWay();
  act(session, read(PATH, LINES.map((line, index) => `${String(index + 1).padStart(6)}\t${line}`).join('\n')), edit(PATH, LINES[5], NEW_LINE));
  assert.equal(fileIn(await condense(session)), `${CHANGED}\n`);
});

test('a file that the agent wrote and edited many times is one piece, in file order', async () => {
  const session = underWay();
  const lines = [...LINES];
  act(session, { name: 'write_file', input: { path: PATH, content: FILE }, result: 'Done.' });
  for (const at of [41, 5, 29, 13, 33, 1]) {
    lines[at] = `${LINES[at]} // checked`;
    act(session, edit(PATH, LINES[at], lines[at]));
  }
  assert.equal(fileIn(await condense(session)), `${lines.join('\n')}\n`);
});

test('one command that prints two files gives each its own text', async () => {
  const [session, rates] = [underWay({ retention: 1 }), source('rates')];
  act(session, shell(`cat ${PATH}; echo ---; cat src/rates.ts`, `${FILE}\n---\n${rates}`));
  act(session, edit(PATH, LINES[5], NEW_LINE), edit('src/rates.ts', 'ratesStep3(', 'ratesStepThree('));
  const text = await condense(session);
  assert.deepEqual([fileIn(text), fileIn(text, 'src/rates.ts')], [`${CHANGED}\n`, `${rates.replace('ratesStep3(', 'ratesStepThree(')}\n`]);
});

test('a read that only says "unchanged" keeps the text that it points to', async () => {
  const session = underWay();
  act(session, read(PATH, FILE));
  act(idle(session, 40), read(PATH, 'No change since your last read.'));
  assert.equal(fileIn(await condense(idle(session, 150))), `${FILE}\n`);
});

const CHANGES = {
  'an edit': edit(PATH, LINES[5], NEW_LINE),
  'an edit inside the line': edit(PATH, '[1] * rates.ledger;', '[1] * rates.daily;'),
  'an edit by another path': edit(`/repo/${PATH}`, LINES[5], NEW_LINE),
  'a patch': { name: 'apply_patch', input: { input: `*** Begin Patch\n*** Update File: ${PATH}\n@@\n ${LINES[4]}\n-${LINES[5]}\n+${NEW_LINE}\n*** End Patch` }, result: 'Done.' },
  'a new version': { name: 'write_file', input: { path: PATH, content: CHANGED }, result: 'Done.' },
  'a here-document': shell(`cat > ${PATH} <<'EOF'\n${CHANGED}\nEOF`, ''),
};

each(CHANGES, 'a line that was replaced is not shown', async (change) => {
  const session = underWay({ retention: 1 });
  act(session, read(PATH, FILE), change);
  const text = await condense(session);
  assert.ok(text.includes(LINES[21]) && !text.includes(LINES[5]), text);
});

test('text that a command may have changed names the command', async () => {
  const session = underWay();
  act(session, read(PATH, FILE), shell(`sed -i s/rates/prices/ ${PATH}`, ''));
  assert.match(fileIn(await condense(session)), /<ctx:caution>.*May have changed since, by: .*sed -i s\/rates\/prices\//);
});

test('a file that version control lists as changed after the user had their turn carries a caution', async () => {
  const shown = async (userSpeaks, listing) => {
    const session = underWay({ retention: 1 });
    act(session, read(PATH, FILE));
    session.step({ text: 'I have read it.', calls: [] });
    if (userSpeaks) session.chat.user('What is new?');
    act(session, shell('git diff --stat', ` ${listing} | 12 ++++----\n 1 file changed`));
    return fileIn(await condense(session));
  };
  assert.match(await shown(true, PATH), /<ctx:caution>.*Version control has since listed/);
  assert.equal(await shown(false, PATH), `${FILE}\n`);
  assert.equal(await shown(true, `other/${PATH.split('/').at(-1)}`), `${FILE}\n`);
});

test('a result that is only an image is not said to be empty', async () => {
  const session = underWay();
  act(session, { name: 'screenshot', input: { page: 'login' }, result: '', image: png() });
  assert.match(await condense(session), /screenshot page: login → an image/);
});

test("a look-up's arguments and answer each stand once", async () => {
  const session = underWay({ retention: 1 });
  const [pool, rows] = [`0x${'f6e7'.repeat(10)}`, Array.from({ length: 9 }, (_, nth) => ({ day: nth, open_price: 1700 + nth }))];
  act(session, { name: 'get_pool_prices', input: { network: 'ethereum', pool, interval: '24h', start: '2026-11-22' }, result: JSON.stringify(rows) });
  const text = await condense(session);
  assert.deepEqual([pool, '1700'].map((part) => text.split(part).length - 1), [1, 1], text);
});

test('a deed keeps its line in the list of actions, even where its result is quoted', async () => {
  const session = underWay({ retention: 1 });
  const items = Array.from({ length: 9 }, (_, nth) => ({ sku: `A-${nth}`, unit_price: 1700 + nth }));
  act(session, { name: 'place_order', input: { supplier: 'Mill & Co' }, result: JSON.stringify(items) });
  assert.match(await condense(session), /unit_price[^]*<ctx:actions[^]*place_order supplier: Mill & Co →/);
});

test('a script is not cautioned for having been run', async () => {
  const session = underWay({ retention: 1 });
  act(session, { name: 'write_file', input: { path: PATH, content: FILE }, result: 'Done.' }, shell(`node ${PATH} && git diff ${PATH}`, 'ok'));
  assert.doesNotMatch(fileIn(await condense(session)), /^$|May have changed/);
});

test('a command that may have changed several files is named once, and only those files are marked', async () => {
  const session = underWay({ retention: 1 });
  const paths = ['src/a.ts', 'src/b.ts', 'notes/c.md'];
  act(session, ...paths.map((path, nth) => ({ name: 'write_file', input: { path, content: source(`part${nth}x`, 2) }, result: 'Done.' })));
  act(session, shell('sed -i s/rates/prices/ src/a.ts src/b.ts', ''));
  const text = await condense(session);
  assert.deepEqual(text.match(/<ctx:file .*>/g).sort(), ['<ctx:file path="notes/c.md">', '<ctx:file path="src/a.ts" unsure>', '<ctx:file path="src/b.ts" unsure>']);
  assert.match(text, /<ctx:later_calls.*\n- sed -i s\/rates.*\n<\/ctx:later_calls>/);
  assert.doesNotMatch(text, /<ctx:caution>/);
});

test('a file that a command removed is not shown, even where the result does not say how it ended', async () => {
  const session = underWay({ retention: 1 });
  act(session, { name: 'write_file', input: { path: PATH, content: FILE }, result: 'Done.' }, shell(`rm ${PATH}`, ''));
  assert.ok(!(await condense(session)).includes(LINES[5]));
});

test("the wait for a command is listed without the harness's limits and timings", async () => {
  const session = underWay();
  const result = 'Chunk ID: 4f2a\nWall time: 1.2 seconds\nProcess exited with code 0\nOutput:\n14 passed';
  act(session, { name: 'write_stdin', input: { session_id: 71, chars: 'y', yield_time_ms: 30_000 }, result });
  const text = await condense(session);
  assert.match(text, /14 passed/);
  assert.doesNotMatch(text, /Wall time|Chunk ID|30000/);
});

test('of two reads that differ, the older one is not shown as current', async () => {
  const session = underWay();
  act(session, read(PATH, FILE), shell('npm run format', 'Formatted 1 file'), read(PATH, CHANGED), edit(PATH, LINES[41], '  return 0;'));
  const shown = fileIn(await condense(session));
  assert.ok(shown.includes(NEW_LINE) && !shown.includes(LINES[5]), shown);
});

test('an edit that failed changes nothing', async () => {
  const session = underWay({ retention: 1 });
  act(session, read(PATH, FILE), edit(PATH, LINES[5], NEW_LINE, 'Error: the file is read-only'));
  const shown = fileIn(await condense(session));
  assert.ok(shown.includes(LINES[5]));
  assert.ok(!shown.includes(NEW_LINE), shown);
});

test('a gap names what is left out of it', async () => {
  const session = roomy({ maxTokens: 12_000 });
  const names = Array.from({ length: 30 }, (_, nth) => `settle_batch_${nth}`);
  act(session, shell('grep -r settle .', names.map((name) => `${session.chat.text(4).replaceAll('\n', ' ')} ${name}`).join('\n')));
  const index = outlinesIn(await condense(session)).split(/[\s,>]+/);
  assert.ok(names.filter((name) => index.includes(name)).length > names.length / 2, index.join());
});

test('a call that the list of actions gives in full is not quoted again', async () => {
  const session = underWay();
  act(session, shell('npx prettier --write src/tax.ts', 'Formatted.'), { name: 'refuel', input: { line_id: 'line_10027' }, result: 'Added.' });
  const text = await condense(session);
  for (const call of ['npx prettier --write src/tax.ts', 'line_10027']) assert.equal(text.split(call).length, 2, text);
});

test('nor is it for having gone to a folder first, and what an old search was given is not quoted at all', async () => {
  const session = underWay({ retention: 1 });
  act(session, shell('cd /home/someone/projects/ledger-service && node scripts/migrate_v2.js', 'Migrated.'));
  act(session, { name: 'grep', input: { pattern: 'settleBatch|closeLedger|openLedger|carryForward', path: '/home/someone/projects/ledger-service/src' }, result: 'No matches' });
  const text = await condense(session);
  assert.equal(text.split('node scripts/migrate_v2.js →').length, 2, text);
  assert.doesNotMatch(text, /gave this to/);
});

test('timings and colour codes are not named in a gap', async () => {
  const session = roomy({ maxTokens: 12_000 });
  const row = (nth) => `${session.chat.text(4).replaceAll('\n', ' ')} \u001b[32mpassed${nth} settle_batch_${nth} ${nth + 100}ms 0.${nth + 100}s`;
  act(session, shell('make check', Array.from({ length: 30 }, (_, nth) => row(nth)).join('\n')));
  const gaps = outlinesIn(await condense(session));
  assert.match(gaps, /settle_batch/);
  assert.doesNotMatch(gaps, /passed|\d+m?s\b/);
});

test("a support run keeps the customer's words and records", async () => {
  const session = roomy({ task: 'I want to move my flight.' });
  session.chat.answer('What is your user id?');
  session.chat.user('It is mia_4471. Only an aisle seat will do.');
  act(session, { name: 'get_user', input: { user_id: 'mia_4471' }, result: { reservations: ['ZX81QT', 'KP20LM'], payment: 'gift_card_7730915' } });
  act(session, { name: 'get_reservation', input: { id: 'ZX81QT' }, result: { flight: 'HAT0417', cabin: 'economy' } });
  const text = await condense(idle(session, 3));
  for (const detail of ['It is mia_4471. Only an aisle seat will do.', 'KP20LM', 'gift_card_7730915', 'HAT0417']) assert.ok(text.includes(detail), detail);
});

test('a research run keeps its findings and their sources, oldest first', async () => {
  const session = roomy({ task: 'Compare the tidal plants.' });
  const pages = ['north', 'south', 'east'].map((site, nth) => [`https://example.com/plants/${site}-2026.html`, `The ${site} plant made ${410 + nth} GWh, says report TR-${7001 + nth}.`]);
  for (const [url, finding] of pages) act(session, { name: 'fetch_page', input: { url }, result: `${finding}\n${session.chat.text(6)}` });
  const text = await condense(idle(session, 3));
  for (const [url] of pages) assert.ok(text.includes(url), url);
  const places = pages.map(([, finding]) => text.indexOf(finding));
  assert.ok(places.every((place, nth) => place > (places[nth - 1] ?? 0)), text);
});

/** A run that reads many files, compacts, and then edits the first. */
async function returnToLedger(options, format) {
  const session = roomy({ maxTokens: 30_000, ...options }, format);
  act(session, read(PATH, source('ledger', 30)));
  for (let nth = 0; nth < 10; nth++) act(session, read(`src/other${nth}.ts`, source(`other${nth}x`, 20)));
  await condense(session);
  const before = session.chat.events.length;
  act(session, edit(PATH, LINES[5], NEW_LINE));
  return { session, before, ...(await session.send()) };
}

eachFormat('an edit brings back condensed text of its file, after what was sent, and a rebuilt compactor agrees', async (format) => {
  const { session, report, messages } = await returnToLedger({ twin: {} }, format);
  const [reminder, ...others] = report.record.reminders;
  assert.deepEqual([report.compacted, others, report.record.text], [false, [], session.reports[0].record.text]);
  assert.ok(mentions(messages.at(-1), reminder));
  const quoted = fileIn(reminder).split('\n').filter((line) => line.includes('ledgerTotal'));
  assert.ok(quoted.length > 0 && !quoted.includes(LINES[5]));
  assert.deepEqual(quoted.filter((line) => report.record.text.includes(line) || !source('ledger', 30).replace(LINES[5], NEW_LINE).includes(line)), []);
  assert.deepEqual((await idle(session, 1).send()).report.record.reminders, [reminder]);
});

eachFormat('a reminder lapses when the history is rewound past its edit', async (format) => {
  const { session, before, report } = await returnToLedger({ twin: {} }, format);
  session.rewind(before);
  const later = await idle(session, 1).send();
  assert.deepEqual([report.record.reminders.length, later.report.record.reminders, later.report.record.text], [1, [], report.record.text]);
  assert.ok(!mentions(later.messages, report.record.reminders[0]));
});

const UNREMINDED = {
  'under structured': [{ policy: 'structured' }],
  'under threshold': [{ policy: 'threshold' }],
};

each(UNREMINDED, 'no reminder is sent', async (given) => {
  assert.deepEqual((await returnToLedger(...given)).report.record.reminders, []);
});
