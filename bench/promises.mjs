// Replays recorded conversations turn by turn and checks the promises on every request.
// A transcript is a JSON file of { format, model, system?, tools?, messages }.
import { parseArgs } from 'node:util';
import { createCompactor } from 'context-compactor';
import { BAD_SUMMARIES, goodSummary } from '../tests/support/conversations/callbacks.mjs';
import { PromiseChecker } from '../tests/support/promises.mjs';
import { POLICIES, stored } from '../tests/support/promises/session.mjs';
import { violations } from '../tests/support/validity.mjs';
import { fromModel } from '../tests/support/validity/openai-responses.mjs';
import { readTranscripts } from './counting.mjs';

const USAGE = 'Usage: node bench/promises.mjs FOLDER [--file PART_OF_NAME] [--format NAME] [--policy NAME] [--ceiling TOKENS]\nEach flag may be repeated.';
const CEILINGS = [20_000, 40_000, 100_000];
const FAILURES = [BAD_SUMMARIES.throws, BAD_SUMMARIES['is cut at its limit']];

/** How many messages each request held: all those before a reply. */
function requestLengths({ format, messages }) {
  const isReply = format === 'openai-responses' ? fromModel : ({ role }) => role === 'assistant' || role === 'model';
  return [...messages.keys()].filter((index) => index > 0 && isReply(messages[index]) && !isReply(messages[index - 1]));
}

/** A recording may have lost its signatures, which no compactor can supply. */
const isUnsigned = (problem) => problem.includes('missing_signature');

async function replay(transcript, policy, maxTokens, totals) {
  const { format, model, system, tools, messages } = transcript;
  let turn = 0;
  // One summary in four fails, by turn so that a rebuilt compactor meets the same failure.
  const summarize = (request) => (FAILURES[turn % 8] ?? goodSummary)(request);
  const options = { format, model, policy, maxTokens, summarize };
  const compactor = createCompactor(options);
  const checker = new PromiseChecker(options);
  const broken = [];
  for (const length of requestLengths(transcript)) {
    const call = { history: messages.slice(0, length), system, tools };
    const compact = (using) => using.compact(call.history, { system, tools, now: turn * 10_000 });
    // A rebuilt compactor reads the whole history again, so only some turns have one.
    const rebuilt = ++turn % 25 === 0 && createCompactor({ ...options, state: stored(compactor.state) });
    let found;
    try {
      const result = await compact(compactor);
      found = checker.check(call, result, (ref) => compactor.recall(call.history, ref));
      if (rebuilt && JSON.stringify((await compact(rebuilt)).messages) !== JSON.stringify(result.messages)) found.push('promise 8: a rebuilt compactor gives another output');
      totals.compactions += Number(result.report.compacted);
      totals.fullest = Math.max(totals.fullest, checker.count({ ...result, tools }) / maxTokens);
    } catch (error) {
      found = checker.checkFailure(call, error);
      totals.cannotFit += Number(error.code === 'cannot_fit');
    }
    if (found.some(isUnsigned) && violations(format, call.history, transcript).some(isUnsigned)) found = found.filter((problem) => !isUnsigned(problem));
    broken.push(...found.map((problem) => `${length} messages: ${problem}`));
    totals.requests++;
  }
  return [...broken, ...checker.checkUntouched()];
}

const repeatable = { type: 'string', multiple: true };
const { values: flags, positionals } = parseArgs({ allowPositionals: true, options: { file: repeatable, format: repeatable, policy: repeatable, ceiling: repeatable } });
if (positionals.length !== 1) {
  console.error(USAGE);
  process.exit(2);
}

const transcripts = readTranscripts(positionals[0])
  .filter(({ name }) => flags.file?.some((part) => name.includes(part)) ?? true)
  .filter(({ format }) => flags.format?.includes(format) ?? true);
if (transcripts.length === 0) {
  console.error(`No transcript in ${positionals[0]} matches.\n${USAGE}`);
  process.exit(2);
}

const rows = [];
for (const policy of flags.policy ?? POLICIES) {
  for (const ceiling of flags.ceiling?.map(Number) ?? CEILINGS) {
    const totals = { requests: 0, compactions: 0, fullest: 0, cannotFit: 0, broken: 0 };
    for (const transcript of transcripts) {
      const broken = await replay(transcript, policy, ceiling, totals);
      totals.broken += broken.length;
      if (broken.length > 0) console.error(`${transcript.name}, ${policy}, ${ceiling}: ${broken.length} broken, the first at ${broken[0]}`);
    }
    rows.push([policy, ceiling, transcripts.length, totals.requests, totals.compactions, `${Math.round(100 * totals.fullest)}%`, totals.cannotFit, totals.broken]);
    if (totals.broken > 0) process.exitCode = 1;
  }
}

console.log('| Policy | Ceiling | Transcripts | Requests | Compactions | Fullest, by o200k | cannot_fit | Promises broken |');
console.log('|---|--:|--:|--:|--:|--:|--:|--:|');
for (const row of rows) console.log(`| ${row.map((cell) => cell.toLocaleString('en')).join(' | ')} |`);
