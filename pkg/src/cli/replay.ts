import { CompactorError, promptAt, readTranscript, readTranscripts, replay, total, type ReplayResult, type Transcript } from 'context-compactor/replay';
import { HELP, inFlags, parseCommand, type Command } from './command.js';
import { EXIT, Failure } from './failure.js';
import { findSources, readBytes, type Source } from './file.js';
import { Progress } from './progress.js';
import { printable, report, reportOnSeveral, type Replayed, type Skipped } from './report.js';

/** Rewords the library's error for someone who typed a command. Any other is a bug, and is thrown on. */
function failureFrom(error: unknown, name: string): Failure {
  if (!(error instanceof CompactorError)) throw error;
  if (error.code === 'invalid_options') return new Failure(EXIT.usage, inFlags(error.message));
  return new Failure(EXIT.file, `${name}: ${error.message}`);
}

const nameOf = ({ path }: Source) => (path === '-' ? 'Standard input' : path);

function prompt(transcript: Transcript, command: Command, turn: number): string {
  const options = command.options(transcript.model);
  const { requests } = replay(transcript, { ...options, policies: [], sweep: false }).baseline;
  if (turn < 1 || turn > requests) throw new Failure(EXIT.usage, `--turn must be from 1 to ${requests}, the number of requests.`);
  const { system, messages, report } = promptAt(transcript, { ...options, policy: options.policies?.[0] ?? 'auto' }, turn - 1);
  if (command.json) return JSON.stringify({ system, messages, report });
  console.error(printable(`Request ${turn} of ${requests}, ${report.tokens.toLocaleString('en-US')} tokens. ${report.reason}`));
  return JSON.stringify({ system, messages }, null, 2);
}

/** A policy's figures can only be added up over the conversations that it finished. */
function checkFinished({ runs, sweep }: ReplayResult): void {
  const stopped = [...runs, ...sweep].find((run) => run.error !== null);
  if (stopped) throw new CompactorError('cannot_fit', `${stopped.policy} stopped at request ${stopped.requests + 1}: ${stopped.error}`);
}

/** Replays conversations one after another, and carries on past those that cannot be used. */
class Batch {
  readonly #command: Command;
  readonly #progress: Progress;
  readonly #replayed: Replayed[] = [];
  readonly #skipped: Skipped[] = [];

  constructor(command: Command, progress: Progress) {
    this.#command = command;
    this.#progress = progress;
  }

  add(source: Source, transcripts: Transcript[]): void {
    for (const [index, transcript] of transcripts.entries()) {
      const name = transcripts.length > 1 ? `${nameOf(source)} #${index + 1} ${transcript.title ?? ''}`.trim() : nameOf(source);
      const onProgress = (done: number, all: number) => this.#progress.onReplayed(index + done / all, transcripts.length);
      try {
        const result = replay(transcript, { ...this.#command.options(transcript.model), onProgress });
        checkFinished(result);
        // Thousands of logs would not fit in memory with all their turns.
        if (!this.#command.json) [result.baseline, ...result.runs].forEach((run) => (run.turns = []));
        this.#replayed.push({ name, result });
      } catch (error) {
        this.skip(source, name, error);
      }
    }
  }

  skip(source: Source, name: string, error: unknown): void {
    if (!(error instanceof CompactorError)) throw error;
    this.#skipped.push({ name, code: error.code, error: inFlags(error.message) });
    if (source.isNamed) process.exitCode = EXIT.file;
  }

  finish(): string {
    const [replayed, skipped] = [this.#replayed, this.#skipped];
    if (replayed.length === 0) {
      const { name, code, error } = skipped.find(({ code }) => code === 'invalid_options') ?? (skipped[0] as Skipped);
      throw new Failure(code === 'invalid_options' ? EXIT.usage : EXIT.file, `Nothing could be replayed. ${name}: ${error}`);
    }
    const sum = total(replayed.map(({ result }) => result));
    return this.#command.json ? JSON.stringify({ total: sum, replayed, skipped }) : reportOnSeveral(sum, replayed, skipped, this.#command.proxyFlags);
  }
}

async function runOne(source: Source, command: Command, progress: Progress): Promise<string> {
  try {
    const file = await readBytes(source.path);
    if (command.turn !== undefined) return prompt(readTranscript(file), command, command.turn);
    progress.show('Reading');
    const transcripts = readTranscripts(file);
    const [transcript] = transcripts;
    if (transcript && transcripts.length === 1) {
      const result = replay(transcript, { ...command.options(transcript.model), onProgress: progress.onReplayed });
      return command.json ? JSON.stringify(result) : report(result, transcript.messages.length, command.proxyFlags);
    }
    const batch = new Batch(command, progress);
    batch.add(source, transcripts);
    return batch.finish();
  } catch (error) {
    throw failureFrom(error, nameOf(source));
  }
}

async function runSeveral(sources: Source[], command: Command, progress: Progress): Promise<string> {
  if (command.turn !== undefined) throw new Failure(EXIT.usage, '--turn takes one FILE.');
  const batch = new Batch(command, progress);
  for (const [index, source] of sources.entries()) {
    progress.startFile(index + 1, sources.length);
    try {
      batch.add(source, readTranscripts(await readBytes(source.path)));
    } catch (error) {
      batch.skip(source, nameOf(source), error);
    }
  }
  return batch.finish();
}

async function run(args: string[]): Promise<string> {
  const command = parseCommand(args);
  if (command === 'help') return HELP;
  const progress = new Progress(process.stderr);
  try {
    const sources = await findSources(command.paths);
    const [first] = sources;
    return await (first?.isNamed && sources.length === 1 ? runOne(first, command, progress) : runSeveral(sources, command, progress));
  } finally {
    progress.clear();
  }
}

/** Takes all of the program's arguments, `replay` included. It prints its own failures, and sets the exit code. */
export async function replayCommand(args: string[]): Promise<void> {
  // A reader such as `head` may leave before the end.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });

  try {
    process.stdout.write(`${await run(args)}\n`);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(printable(error.message));
    if (error.exitCode === EXIT.usage) console.error('For the options, run: context-compactor --help');
    process.exitCode = error.exitCode;
  }
}
