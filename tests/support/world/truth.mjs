// Promise 9: what a record says of files and actions, against what happened in the world.
import { World } from './world.mjs';

const FILE_BLOCK = /^<ctx:file path="(.*)"( unsure)?>\n([^]*?)^<\/ctx:file>/gm;
const GAP = /^<ctx:gap(?: until line (\d+))?/;

/** The runs of lines between gaps. `first` is the index that a run claims to start at. */
function runsIn(body) {
  const runs = [{ first: 0, lines: [] }];
  for (const line of body.split('\n').slice(0, -1)) {
    const gap = GAP.exec(line);
    if (gap) runs.push({ first: gap[1] && gap[1] - 1, lines: [] });
    else runs.at(-1).lines.push(line);
  }
  return runs;
}

function whatIsWrong(body, lines) {
  if (!lines) return 'is shown, and does not exist';
  const runs = runsIn(body);
  // A run with no line number claims no place, unless it ends the file.
  let next = 0;
  for (const run of runs.filter((run) => run.lines.length > 0)) {
    const startsAt = (at) => run.lines.every((line, nth) => line === lines[at + nth]);
    const at = run.first ?? [...lines.keys()].findLast(startsAt);
    if (!startsAt(at) || run.first < next) {
      const alien = run.lines.find((line) => !lines.includes(line));
      return alien === undefined ? `has ${JSON.stringify(run.lines[0])} or what follows it out of place` : `does not hold ${JSON.stringify(alien)}`;
    }
    if (run.first !== undefined) next = at + run.lines.length;
    if (run === runs.at(-1) && at + run.lines.length < lines.length) return 'goes on past the end that is shown';
  }
  return undefined;
}

/** A file that is shown with no caution is as the world has it. Only the general warning covers what a program did unseen. */
export function* falseFiles(text, { files, murky }) {
  for (const [, spelt, isUnsure, body] of text.matchAll(FILE_BLOCK)) {
    const path = World.resolve(spelt);
    const isCautioned = body.includes('<ctx:caution>') || (isUnsure && /^<ctx:later_calls.*\n- ./m.test(text));
    if (isCautioned || (murky.has(path) && /program.* may have changed/i.test(text))) continue;
    const problem = whatIsWrong(body, files.get(path));
    if (problem) yield `${spelt} ${problem}`;
  }
}

/** `calls` are those that the record stands for, and `world` is as they left it. */
export function* falsehoods(record, calls, world) {
  yield* falseFiles(record.text, world);
  for (const path of record.filesChanged) if (!world.changed.has(World.resolve(path))) yield `${path} is listed as changed, and was not`;

  const isComplete = record.commands.length > 0 && !/left out: do not take this list/.test(record.text);
  for (const { to, result } of calls.filter((call) => call.to)) {
    const line = record.commands.find((command) => command.includes(to));
    const gist = typeof result === 'string' ? result : Object.values(result)[0];
    if (!line && isComplete) yield `the list of actions lacks the letter to ${to}, and does not say that it is partial`;
    if (line && !line.includes(gist)) yield `the letter to ${to} is listed without its result: ${line}`;
    if (line?.includes('failed') && !result.error) yield `the letter to ${to} is said to have failed`;
  }
}
