// A coding agent works through a clean-up list: it searches, reads, edits what it read, and runs the tests.
import type { Transcript } from 'context-compactor/replay';
import { AREAS, describeTables, functionAt, makeCodebase } from './codebase.ts';
import { Random } from './random.ts';
import { Recorder, type Call } from './recorder.ts';

interface Chore {
  ask: string;
  find: string;
  rewrite(line: string): string;
  outcome: string;
  failure: string;
}

const CHORES: Chore[] = [
  {
    ask: 'stop reading the wall clock, so that due dates can be tested',
    find: 'Date.now()',
    rewrite: (line) => line.replace('Date.now()', 'ctx.clock.now()'),
    outcome: 'due dates now come from `ctx.clock`',
    failure: "TypeError: Cannot read properties of undefined (reading 'now')",
  },
  {
    ask: 'round money half to even; finance keeps finding one-cent drifts',
    find: 'Math.round(',
    rewrite: (line) => line.replace('Math.round(', 'roundHalfEven('),
    outcome: 'amounts go through `roundHalfEven`',
    failure: 'AssertionError: expected 1250 to equal 1251',
  },
  {
    ask: 'give every gateway call a timeout',
    find: "{ method: 'POST' }",
    rewrite: (line) => line.replace("'POST' }", "'POST', signal: ctx.deadline(8000) }"),
    outcome: 'gateway calls give up after 8 seconds',
    failure: 'TypeError: ctx.deadline is not a function',
  },
  {
    ask: 'throw DomainError instead of bare errors, so that the API answers 409 and not 500',
    find: 'throw new Error(',
    rewrite: (line) => line.replace('new Error(', "new DomainError('wrong_status', "),
    outcome: 'a wrong status raises `DomainError`',
    failure: "AssertionError: expected 'DomainError' to equal 'Error'",
  },
];

const SYSTEM = `You are a coding agent working in a TypeScript monorepo for a billing service.
Read a file before you edit it. An edit must quote the old text exactly. Run the tests of each area that you change.
Keep changes small, match the surrounding style, and finish each request with a short account of what changed.`;

class CodingRun {
  readonly random = new Random(11);
  readonly files = makeCodebase(this.random);
  readonly seen = new Set<string>();
  readonly commits: { hash: string; subject: string }[] = [];
  readonly log = new Recorder(
    {
      format: 'anthropic',
      model: 'claude-sonnet-4-6',
      system: `${SYSTEM}\n\nFrom the project's guide, its tables:\n${describeTables(this.random)}`,
      tools: {
        read_file: ['Reads a file, with line numbers.', 'path'],
        edit_file: ['Replaces one exact piece of a file.', 'path', 'old_string', 'new_string'],
        bash: ['Runs a shell command in the repository.', 'command'],
      },
    },
    this.random,
  );

  bash(command: string, output: string[]): Call {
    return { name: 'bash', input: { command }, output: output.join('\n') };
  }

  read(path: string): Call {
    this.seen.add(path);
    const output = this.files.get(path)!.map((line, at) => `${String(at + 1).padStart(4)}\t${line}`).join('\n');
    return { name: 'read_file', input: { path }, output };
  }

  /** Quotes the next line too, so that an edit needs the file and not only the search result. */
  edit(path: string, at: number, chore: Chore): Call {
    const lines = this.files.get(path)!;
    const quote = () => lines.slice(at, at + 2).join('\n');
    const old_string = quote();
    lines[at] = chore.rewrite(lines[at]);
    return { name: 'edit_file', input: { path, old_string, new_string: quote() }, output: `Edited ${path} at line ${at + 1}.` };
  }

  test(area: string, failure: string[] = []): Call {
    const passes = AREAS[area].flatMap((noun) => {
      const names = this.files.get(`src/${area}/${noun}.ts`)!.flatMap((line) => line.match(/(?<=function )\w+/) ?? []);
      return names.map((name) => ` ✓ test/${area}/${noun}.test.ts > ${name} (${this.random.between(2, 90)} ms)`);
    });
    const total = `Tests: ${failure.length > 0 ? '1 failed, ' : ''}${passes.length} passed in ${this.random.between(21, 68) / 10} s`;
    return this.bash(`npm test -- test/${area}`, [...passes, ...failure, '', total]);
  }

  mendTest(area: string, path: string, name: string, chore: Chore): void {
    const testPath = path.replace('src/', 'test/').replace('.ts', '.test.ts');
    const fixture = `const ctx = legacyContext({ seed: '${this.random.hex(8)}' });`;
    const source = [`import { ${name} } from '../../${path.slice(0, -3)}';`, `import { legacyContext, testContext } from '../support';`, '', fixture, '',
      `it('${name} matches its recorded result', async () => {`, `  expect(await ${name}(ctx, ctx.fixtureId)).toEqual(ctx.recorded('${name}'));`, '});'];
    this.log.agent('', this.test(area, [` ✗ ${testPath} > ${name} matches its recorded result`, `   ${chore.failure}`, `     at ${testPath}:7:3`]));
    this.log.agent(`One failure, in ${name}. I want to see how that test is set up before blaming the change.`, { name: 'read_file', input: { path: testPath }, output: source.join('\n') });
    this.log.agent('The test still builds the legacy context, which replays the old behaviour. The change is right, so the fixture has to move.', {
      name: 'edit_file',
      input: { path: testPath, old_string: fixture, new_string: fixture.replace('legacyContext', 'testContext') },
      output: `Edited ${testPath} at line 4.`,
    });
  }

  doChore(area: string, chore: Chore): void {
    const { log, random } = this;
    const hits = [...this.files].filter(([path]) => path.startsWith(`src/${area}/`))
      .map(([path, lines]) => ({ path, lines, places: [...lines.keys()].filter((at) => lines[at].includes(chore.find)) }))
      .filter(({ places }) => places.length > 0);
    const matches = hits.flatMap(({ path, lines, places }) => places.map((at) => `${path}:${at + 1}:${lines[at]}`));
    log.agent(`I'll find every use in ${area} first.`, this.bash(`grep -rnF "${chore.find}" src/${area}`, matches));
    for (const { path, lines, places } of hits) {
      // Like a real agent, it often trusts a read from long ago.
      if (!this.seen.has(path) || random.chance(0.45)) log.agent(random.pick(['', '', `Next is ${path}.`]), this.read(path));
      const names = places.map((at) => functionAt(lines, at)).join(', ');
      log.agent(random.pick(['', `In ${path} this affects ${names}.`, `Changing ${names}; the signatures stay as they are.`]), ...places.map((at) => this.edit(path, at, chore)));
    }
    const { path, lines, places } = random.pick(hits);
    if (random.chance(0.4)) this.mendTest(area, path, functionAt(lines, places[0]), chore);
    log.agent('Running the tests for this area.', this.test(area));
    const commit = { hash: random.hex(9), subject: `${area}: ${chore.outcome.replaceAll('`', '')}` };
    this.commits.push(commit);
    log.agent('', this.bash(`git commit -am "${commit.subject}"`, [`[cleanup ${commit.hash}] ${commit.subject}`, ` ${hits.length} files changed, ${matches.length} lines replaced`]));
    log.agent(`Done in ${commit.hash}: in ${area}, ${chore.outcome}. That was ${matches.length} places in ${hits.length} files, and the tests pass. Nothing under src/generated was touched.`);
  }

  backport(): void {
    const { hash, subject } = this.random.pick(this.commits.slice(0, -2));
    this.log.user(`Support needs "${subject}" on the release branch today. Can you backport it?`);
    this.log.agent('', this.bash(`git switch release && git cherry-pick ${hash} && git switch cleanup`, [`[release ${this.random.hex(9)}] ${subject}`, "Switched to branch 'cleanup'"]));
    this.log.agent(`${hash} applied to the release branch without conflicts.`);
  }

  record(): Transcript {
    const { log, random } = this;
    log.user('We are cleaning up the billing service before the audit, one area at a time. Never edit anything under src/generated, and do not change an exported signature. Commit each step on its own. Start by looking around.');
    log.agent('', this.bash('git ls-files src | xargs wc -l', [...this.files].map(([path, lines]) => `${String(lines.length).padStart(5)} ${path}`)));
    log.agent(`There are four areas: ${Object.keys(AREAS).join(', ')}. Each file holds the operations on one kind of record. What comes first?`);
    const backlog = Object.keys(AREAS).flatMap((area) => CHORES.map((chore) => ({ area, chore })));
    for (const [done, { area, chore }] of random.sample(backlog, 14).entries()) {
      if (done % 4 === 3) log.pause(random.between(12, 70));
      if (done % 6 === 5) this.backport();
      log.user(`${random.pick(['Now, in', 'Good. In', 'Next: in', 'Thanks. In'])} src/${area}, ${chore.ask}.`);
      this.doChore(area, chore);
    }
    return log.transcript;
  }
}

export const codingRun = (): Transcript => new CodingRun().record();
