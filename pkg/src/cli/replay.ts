import { CompactorError, readTranscript, replay } from 'context-compactor/replay';
import { HELP, inFlags, parseCommand } from './command.js';
import { EXIT, Failure } from './failure.js';
import { readText } from './file.js';
import { Progress } from './progress.js';
import { printable, report } from './report.js';

async function run(args: string[]): Promise<string> {
  const command = parseCommand(args);
  if (command === 'help') return HELP;
  const progress = new Progress(process.stderr);
  try {
    const text = await readText(command.file);
    progress.show('Reading');
    const transcript = readTranscript(text);
    const result = replay(transcript, { ...command.options(transcript.model), onProgress: progress.onReplayed });
    return command.json ? JSON.stringify(result) : report(result, transcript.messages.length);
  } catch (error) {
    if (!(error instanceof CompactorError)) throw error;
    if (error.code === 'invalid_options') throw new Failure(EXIT.usage, inFlags(error.message));
    throw new Failure(EXIT.file, `${command.file === '-' ? 'Standard input' : command.file}: ${error.message}`);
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
