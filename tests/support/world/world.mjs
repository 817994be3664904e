// Files and a mailbox, with the tools that an agent has for them. It knows what really happened, which the record must match.
const ROOT = '/srv/shop';
// Some end with others, and some share a name.
const PATHS = ['cart.py', 'lib/cart.py', 'lib/tax/rates.py', 'old/lib/cart.py', 'notes.txt'];
/** Lines that stand in several places, and lines that look like something else. */
const COMMON_LINES = ['', '', '    return total', '    pass', ')', '    else:'];
const ODD_LINES = ['Error: the till is shut', '12: twelve to a box', '-- a dash', '+1 for this', '@@ marks', 'exit code 3'];
const REFUSALS = [
  'Refused.',
  'The user rejected this change.',
  'Zugriff verweigert',
  '文件被锁定，无法写入',
  'Nothing was updated.',
  'Updated 0 files',
  'Edit applied. It was then rolled back by a hook.',
  'Saved as a proposal, which awaits review',
  'The file is read-only',
  'La modification a été refusée par le propriétaire du dépôt.',
  { success: false },
  { error: 'locked' },
  { status: 'blocked' },
  { result: { ok: false } },
];
const ACKNOWLEDGEMENTS = ['Done.', 'The file has been updated successfully.', '', 'Gespeichert', { ok: true }];
const NUMBERINGS = [(line, number) => `${String(number).padStart(6)}\t${line}`, (line, number) => `${number}→${line}`, (line, number) => `${number}: ${line}`];
const ENVELOPES = [
  (output) => output,
  (output, code) => `Exit code: ${code}\nWall time: 0.2 seconds\nOutput:\n${output}`,
  (output, code) => `<returncode>${code}</returncode>\n<output>\n${output}</output>`,
  (output, code) => ({ output, metadata: { exit_code: code } }),
];

const printed = (lines) => lines.map((line) => `${line}\n`).join('');
const occurrences = (text, part) => text.split(part).length - 1;

/** Each deed gives a call as `{ name, input, result }`. */
export class World {
  /** Path to lines. A list of lines is never changed in place. */
  files = new Map();
  changed = new Set();
  /** Files that a program rewrote with nothing in the history to show it. */
  murky = new Set();
  #serial = 100;

  constructor(random) {
    this.random = random;
    this.numbering = random.pick(NUMBERINGS);
    this.envelope = random.pick(ENVELOPES);
    this.acknowledgement = random.pick(ACKNOWLEDGEMENTS);
    // A harness refuses in the same words each time.
    this.refusals = [random.pick(REFUSALS), random.pick(REFUSALS)];
    this.spellings = random.pick([[''], [`${ROOT}/`], ['', './'], ['', `${ROOT}/`]]);
    for (const path of PATHS) if (this.files.size < 2 || random.chance(0.5)) this.files.set(path, this.#lines(random.int(6, 30)));
  }

  get snapshot() {
    return { files: new Map(this.files), changed: new Set(this.changed), murky: new Set(this.murky) };
  }

  /** The file that any spelling of a path names. */
  static resolve(spelt) {
    return spelt.replace(`${ROOT}/`, '').replace(/^\.\//, '');
  }

  act() {
    const { random } = this;
    if (this.files.size === 0) return this.#write(random.pick(PATHS));
    const reads = [this.#read, this.#readPart, this.#print, this.#printSeveral];
    const changes = [this.#edit, this.#edit, this.#edit, this.#patch, this.#patch, this.#write];
    const others = [this.#remove, this.#rewriteByCommand, this.#runProgram, this.#email, this.#email];
    const deed = random.pick(random.pick([reads, reads, changes, changes, others]));
    return deed.call(this, random.pick([...this.files.keys()]));
  }

  #lines(count) {
    const { random } = this;
    const own = () => `    price_${this.#serial++} = lookup_rate(${random.int(1, 99)}, "zone")`;
    return Array.from({ length: count }, (_, index) => {
      if (index === 0 || index === count - 1 || random.chance(0.75)) return own();
      return random.pick(random.chance(0.9) ? COMMON_LINES : ODD_LINES);
    });
  }

  #spelt(path) {
    return this.random.pick(this.spellings) + path;
  }

  #range(path, most) {
    const { length } = this.files.get(path);
    const start = this.random.int(0, length - 1);
    return [start, Math.min(length, start + this.random.int(1, most))];
  }

  #set(path, lines) {
    if (lines) this.files.set(path, lines);
    else this.files.delete(path);
    this.changed.add(path);
  }

  #shell(command, output = '', code = 0) {
    return { name: 'terminal', input: { command }, result: this.envelope(output, code) };
  }

  /** A change by a tool, which the harness may refuse. */
  #attempt(name, input, path, lines) {
    if (this.random.chance(0.25)) return { name, input, result: this.random.pick(this.refusals), isRefused: true };
    this.#set(path, lines);
    return { name, input, result: this.acknowledgement };
  }

  #read(path) {
    const lines = this.files.get(path);
    const result = this.random.chance(0.5) ? printed(lines) : lines.map((line, index) => this.numbering(line, index + 1)).join('\n');
    return { name: 'view_file', input: { file_path: this.#spelt(path) }, result };
  }

  #readPart(path) {
    const [start, end] = this.#range(path, 14);
    const result = this.files.get(path).slice(start, end).map((line, index) => this.numbering(line, start + index + 1)).join('\n');
    return { name: 'view_file', input: { file_path: this.#spelt(path), offset: start + 1, limit: end - start }, result };
  }

  /** A command that prints some of a file, and those lines. */
  #printing(path) {
    const [lines, spelt, count] = [this.files.get(path), this.#spelt(path), this.random.int(2, 12)];
    const [start] = this.#range(path, 1);
    const numbered = lines.map((line, index) => NUMBERINGS[0](line, index + 1));
    return this.random.pick([
      [`cat ${spelt}`, lines],
      [`cat -n ${spelt}`, numbered],
      [`head -n ${count} ${spelt}`, lines.slice(0, count)],
      [`tail -n ${count} ${spelt}`, lines.slice(-count)],
      [`sed -n '${start + 1},${start + count}p' ${spelt}`, lines.slice(start, start + count)],
      [`nl -ba ${spelt} | sed -n '${start + 1},${start + count}p'`, numbered.slice(start, start + count)],
      [`cat ${spelt} | grep price`, lines.filter((line) => line.includes('price'))],
    ]);
  }

  #print(path) {
    const [, folder, name] = /^(.*)\/(.*)$/.exec(path) ?? [];
    if (folder && this.random.chance(0.15)) return this.#shell(`cd ${folder} && cat ${name}`, printed(this.files.get(path)));
    const [command, lines] = this.#printing(path);
    return this.#shell(command, printed(lines));
  }

  #printSeveral(path) {
    const other = this.random.pick([...this.files.keys()]);
    if (this.random.chance(0.2)) return this.#shell(`cat ${this.#spelt(path)} ${this.#spelt(other)}`, printed([path, other].flatMap((each) => this.files.get(each))));
    const between = this.random.pick([[], [['echo ======', ['======']]], [['pwd', [ROOT]]]]);
    const parts = [this.#printing(path), ...between, this.#printing(other)];
    return this.#shell(parts.map(([command]) => command).join(this.random.pick([' && ', '; '])), printed(parts.flatMap(([, lines]) => lines)));
  }

  #edit(path) {
    const { random } = this;
    const lines = this.files.get(path);
    const text = lines.join('\n');
    const whole = lines.slice(...this.#range(path, 4)).join('\n');
    const [old, replacement] = random.pick([
      [whole, this.#lines(random.int(1, 4)).join('\n')],
      [whole, `${whole}\n${this.#lines(1)}`],
      [whole.trim().slice(2, -3), `ice_${this.#serial++} = flat(0`],
      ['lookup_rate', `rate_${this.#serial++}`],
    ]);
    if (old.trim() === '') return this.#read(path);
    const isEverywhere = old === 'lookup_rate';
    const input = { file_path: this.#spelt(path), old_string: old, new_string: replacement, ...(isEverywhere && { replace_all: true }) };
    const matches = occurrences(text, old);
    if (matches === 0 || (matches > 1 && !isEverywhere)) return { name: 'change_file', input, result: `Found ${matches} matches of the text`, isRefused: true };
    return this.#attempt('change_file', input, path, text.replaceAll(old, replacement).split('\n'));
  }

  #patch(path) {
    const lines = this.files.get(path);
    const [start, end] = this.#range(path, 3);
    const [before, old, after] = [lines.slice(Math.max(0, start - 2), start), lines.slice(start, end), lines.slice(end, end + 2)];
    if (occurrences(printed(lines), printed([...before, ...old, ...after])) > 1) return this.#read(path);
    const added = this.#lines(this.random.int(lines.length > 4 ? 0 : 1, 3));
    const hunk = printed([[' ', before], ['-', old], ['+', added], [' ', after]].flatMap(([sign, part]) => part.map((line) => sign + line)));
    const patch = this.random.pick([`*** Begin Patch\n*** Update File: ${this.#spelt(path)}\n@@\n${hunk}*** End Patch`, `--- a/${path}\n+++ b/${path}\n@@ -${start + 1} +${start + 1} @@\n${hunk}`]);
    return this.#attempt('apply_diff', { patch }, path, lines.toSpliced(start, end - start, ...added));
  }

  #write(path) {
    const lines = this.#lines(this.random.int(3, 12));
    if (this.random.chance(0.6)) return this.#attempt('save_file', { file_path: this.#spelt(path), content: printed(lines) }, path, lines);
    const command = `cat > ${this.#spelt(path)} <<'END'\n${printed(lines)}END`;
    if (this.random.chance(0.25)) return { ...this.#shell(command, `sh: ${path}: Permission denied\n`, 1), isRefused: true };
    this.#set(path, lines);
    return this.#shell(command);
  }

  #remove(path) {
    if (this.random.chance(0.5)) return this.#attempt('delete_file', { file_path: this.#spelt(path) }, path, undefined);
    const target = this.random.pick([path, path.split('/')[0]]);
    for (const each of this.files.keys()) if (each === target || each.startsWith(`${target}/`)) this.#set(each, undefined);
    this.changed.add(target);
    return this.#shell(`rm -r ${this.#spelt(target)}`);
  }

  #rewriteByCommand(path) {
    const [spelt, name] = [this.#spelt(path), path.split('/').at(-1)];
    const folder = path.slice(0, -name.length) || '.';
    const commands = [
      `sed -i 's/price/cost/' ${spelt}`,
      `cd ${folder} && perl -pi -e 's/price/cost/' ${name}`,
      `python tools/rewrite.py ${spelt}`,
      `cp /tmp/draft ${spelt}`,
      `cp /tmp/${name} ${folder}`,
      `sort /tmp/draft -o ${spelt}`,
      `awk -i inplace '{print}' ${spelt}`,
      `echo more >> ${spelt}`,
      `sed -Ei 's/price/cost/' ${spelt}`,
      'git stash pop',
      'git -C . checkout main',
      'ruff format .',
      'tar xf backup.tar',
      "find . -name '*.*' | xargs sed -i s/price/cost/",
    ];
    const command = this.random.pick(commands);
    this.#set(path, this.#lines(this.random.int(4, 12)));
    if (command.endsWith(` ${folder}`)) this.changed.add(folder);
    return this.#shell(command);
  }

  #runProgram(path) {
    this.#set(path, this.#lines(this.random.int(4, 12)));
    this.murky.add(path);
    return this.#shell('./nightly', 'finished\n');
  }

  #email() {
    const to = `buyer${this.#serial++}@example.com`;
    const result = this.random.pick(['Queued', 'Mailbox full', 'Adresse inconnue', { ok: true }, { error: 'bounced' }]);
    return { name: 'post_letter', input: { body: 'Your order is ready, and you may fetch it on any weekday from the shop at the corner.', to }, result, to };
  }
}
