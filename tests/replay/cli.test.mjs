import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { promptAt, replay, total } from 'context-compactor/replay';
import { root } from '../../scripts/shell.mjs';
import { exec, installedProject, tempFolder } from '../support/installed.mjs';
import { LOGS, chatGpt } from './agent-logs.mjs';
import { jsonLines, syntheticRun } from './runs.mjs';

const CLI = join(root, 'pkg/dist/cli.js');
const cwd = tempFolder();
const transcript = syntheticRun('anthropic');
const text = jsonLines(transcript.messages);
const USUAL = ['replay', 'run.jsonl', '--model', 'claude-sonnet-4-6', '--max-tokens', '12000'];

const save = (name, content) => writeFileSync(join(cwd, name), content);
const cli = (args, { input, node = [] } = {}) => spawnSync(process.execPath, [...node, CLI, ...args], { cwd, input, encoding: 'utf8', env: { TERM: 'xterm' } });
save('run.jsonl', text);

function assertFails(args, exitCode, message) {
  const { status, stdout, stderr } = cli(args);
  assert.deepEqual([status, stdout], [exitCode, ''], stderr);
  assert.match(stderr, message);
  assert.doesNotMatch(stderr, /^\s+at /m);
}

test('the table gives the figures of each run, and says what is assumed', () => {
  const { status, stdout, stderr } = cli(USUAL);
  assert.deepEqual([status, stderr], [0, '']);
  const rows = stdout.split('\n\n')[1].split('\n').slice(1).map((row) => row.split(/ +/));
  const { runs } = replay(transcript, { maxTokens: 12_000 });
  assert.deepEqual(
    rows.map(([policy, bill, , , peak, compactions, blind]) => [policy, bill, peak, +compactions, +blind]),
    runs.map((run) => [run.policy, `$${run.bill.toFixed(2)}`, run.peakTokens.toLocaleString('en-US'), run.compactions, run.blindSteps]),
  );
  assert.match(stdout, /none is above the ceiling/);
  assert.match(stdout, /Summary sizes are assumed/);
});

test('--json gives what replay does, with each flag applied', () => {
  const flags = '--json --policy auto,threshold --policy sliding-window --threshold 8000 --keep-turns 2 --stride 5 --retention 0.2 --reserve-tokens 300 --summary-model claude-haiku-4-5 --cache-ttl 1h --input-price 2 --cache-read-price .5 --cache-write-price 3 --output-price 9';
  const model = { name: transcript.model, prices: { input: 2, cacheRead: 0.5, cacheWrite: 3, output: 9 } };
  const options = { model, maxTokens: 12_000, policies: ['auto', 'threshold', 'sliding-window'], threshold: 8000, keepTurns: 2, stride: 5, retention: 0.2, reserveTokens: 300, summaryModel: 'claude-haiku-4-5', cache: { ttl: '1h' } };
  assert.deepEqual(JSON.parse(cli([...USUAL, ...flags.split(' ')]).stdout), replay(transcript, options));
});

test('standard input, a file saved on Windows and a model named in the file give the same table', () => {
  const { stdout } = cli(USUAL);
  assert.equal(cli(USUAL.with(1, '-'), { input: `\ufeff${text.replaceAll('\n', '\r\n\r\n')}` }).stdout, stdout);
  const wide = Buffer.from(`\ufeff${text}`, 'utf16le');
  for (const input of [wide, Buffer.from(wide).swap16()]) assert.equal(cli(USUAL.with(1, '-'), { input }).stdout, stdout);
  save('body.json', JSON.stringify(transcript));
  assert.equal(cli(['replay', 'body.json', '--max-tokens=12000']).stdout, stdout);
});

test('the first row is the recorded run, if there is usage', () => {
  save('pi.jsonl', jsonLines(LOGS.pi.records));
  assert.match(cli(['replay', 'pi.jsonl']).stdout, /^Policy .*\nrecorded +\$0\.0376 .*\nnone /m);
});

test('a retention is recommended, with its code, unless one is given', () => {
  const { recommendation } = replay(transcript, { maxTokens: 12_000, sweep: true });
  assert.match(cli(USUAL).stdout, new RegExp(`Recommended: retention ${recommendation.retention}\\..*createCompactor\\(.*retention: ${recommendation.retention} }.*proxy --upstream URL --max-tokens 12000 --retention`, 's'));
  for (const flag of ['--no-sweep', '--retention=1', '--policy=threshold']) assert.doesNotMatch(cli([...USUAL, flag]).stdout, /Recommended/);
});

test('--turn prints the prompt of that request', () => {
  for (const policy of ['sliding-window', 'none']) {
    const { stdout, stderr } = cli([...USUAL, '--turn', '30', '--policy', policy]);
    assert.deepEqual(JSON.parse(stdout).messages, promptAt(transcript, { maxTokens: 12_000, policy }, 29).messages);
    assert.match(stderr, /^Request 30 of 43/);
  }
});

test('a folder is searched and added up, and what cannot be used is listed', () => {
  mkdirSync(join(cwd, 'logs/deeper'), { recursive: true });
  const chats = [chatGpt('Tides', ['Hi', 'Hello']), chatGpt('Winds', ['Hi', 'Hello'])];
  const files = { 'run.jsonl': text, 'deeper/chats.json': JSON.stringify(chats), 'settings.json': '{"theme":"dark"}', 'notes.txt': 'Not a log' };
  for (const [name, content] of Object.entries(files)) save(`logs/${name}`, content);
  const args = [...USUAL.with(1, 'logs'), 'logs/run.jsonl'];

  const { total: sum, replayed, skipped } = JSON.parse(cli([...args, '--json']).stdout);
  assert.deepEqual([...replayed, ...skipped].map(({ name }) => name), ['logs/deeper/chats.json #1 Tides', 'logs/deeper/chats.json #2 Winds', 'logs/run.jsonl', 'logs/settings.json']);
  assert.deepEqual(sum, total(replayed.map(({ result }) => result)));

  const { status, stdout, stderr } = cli(args, { node: ['--import', 'data:text/javascript,process.stderr.isTTY=true'] });
  assert.equal(status, 0);
  assert.match(stdout, /In all: 3 conversations, 45 requests.*Left out: 1\n- logs\/settings.json: These are not messages/s);
  assert.match(stderr, /File 2 of 3: Replaying 50%/);
  assert.equal(cli([...args, 'missing.json']).status, 1);
});

test('a policy that stops early shows no figures', () => {
  const { stdout } = cli([...USUAL, '--reserve-tokens', '11999']);
  assert.match(stdout, /^auto( +-){7}$/m);
  assert.match(stdout, /auto stopped at request 1: /);
});

test('progress shows on a terminal, and is wiped', () => {
  const { stdout, stderr } = cli(USUAL, { node: ['--import', 'data:text/javascript,process.stderr.isTTY=true'] });
  assert.equal(stdout, cli(USUAL).stdout);
  assert.match(stderr, /Replaying 50%.*Replaying 100%/s);
  assert.ok(stderr.endsWith('\r\x1b[K'));
});

test('a file cannot send codes to the terminal', () => {
  save('codes.json', JSON.stringify({ ...transcript, model: 'odd\x1b[2J', notes: ['note\x1b[2J'] }));
  assertFails(['replay', 'codes.json'], 2, /odd \[2J/);
  assert.match(cli(['replay', 'codes.json', '--max-tokens', '12000']).stdout, /odd \[2J.*note \[2J/s);
});

test('a file that cannot be used exits with 1 and names the cause', () => {
  save('cut.jsonl', Buffer.from(`${text}{"role":"user","content":"é`).subarray(0, -1));
  save('huge.jsonl', '');
  truncateSync(join(cwd, 'huge.jsonl'), 256e6 + 1);
  assertFails(USUAL.with(1, 'cut.jsonl'), 1, new RegExp(`^cut.jsonl: Line ${transcript.messages.length + 1}: `));
  assertFails(USUAL.with(1, 'huge.jsonl'), 1, /limit of 256 MB/);
  assertFails(USUAL.with(1, 'missing.json'), 1, /^missing.json: .*no such file/);
  save('latin.json', Buffer.from('[\n{"role":"user","content":"é!"}]', 'latin1'));
  save('run.gz', gzipSync(text));
  save('picture.png', Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex'));
  assertFails(USUAL.with(1, 'latin.json'), 1, /Line 2: .*not UTF-8/);
  assertFails(USUAL.with(1, 'run.gz'), 1, /compressed with gzip/);
  assertFails(USUAL.with(1, 'picture.png'), 1, /a picture/);
  mkdirSync(join(cwd, 'empty'));
  assertFails(USUAL.with(1, 'empty'), 1, /holds no .json/);
});

test('wrong arguments exit with 2 and name the flag', () => {
  assertFails([], 2, /replay FILE/);
  assertFails(['replay'], 2, /FILE/);
  assertFails([...USUAL, 'other.jsonl', '--turn', '1'], 2, /one FILE/);
  assertFails([...USUAL, '--turn', '0'], 2, /--turn must be from 1 to 43/);
  assertFails([...USUAL, 'other.jsonl', '--retention', '2'], 2, /--retention must be/);
  assertFails([...USUAL, '--modle', 'x'], 2, /--modle/);
  assertFails([...USUAL, '--threshold', '100.000'], 2, /--threshold must be a whole number/);
  assertFails([...USUAL, '--retention', '2'], 2, /--retention must be/);
  assertFails([...USUAL, '--cache-ttl', 'long'], 2, /--cache-ttl must be/);
  assertFails(['replay', 'run.jsonl'], 2, /--model/);
  assertFails(['replay', 'run.jsonl', '--model', 'unlisted'], 2, /"unlisted" is not known, so --max-tokens/);
});

test('--help exits with 0', () => {
  const { status, stdout } = cli(['replay', '--help']);
  assert.equal(status, 0);
  assert.match(stdout, /^Usage: .*--max-tokens TOKENS/s);
});

test('npx runs it from the tarball', async () => {
  const project = await installedProject();
  assert.equal(await exec('npx', ['--no', 'context-compactor', ...USUAL.with(1, join(cwd, 'run.jsonl'))], { cwd: project }), cli(USUAL).stdout);
});
