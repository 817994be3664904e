// Synthetic work that the feature tests share.
import { createCompactor } from 'context-compactor';
import { Session } from '../support/promises/session.mjs';

export const PATH = 'src/ledger.ts';

/** A source file in which no two lines are alike. */
export const source = (name, functions = 12) =>
  Array.from({ length: functions }, (_, nth) =>
    [`export function ${name}Step${nth}(entry: Entry): number {`, `  const ${name}Total${nth} = entry.amounts[${nth}] * rates.${name};`, `\treturn roundCents(${name}Total${nth}, ${nth});`, '}'].join('\n'),
  ).join('\n');

export const read = (path, result) => ({ name: 'read_file', input: { path }, result });
export const edit = (path, before, after, result = 'Done.') => ({ name: 'edit_file', input: { path, old_string: before, new_string: after }, result });
export const shell = (command, result) => ({ name: 'run', input: { command }, result });

/** Adds a step for each call, and returns the index of the message with the last result. */
export function act({ chat }, ...calls) {
  for (const call of calls) chat.step({ calls: [chat.call(call)] });
  return chat.history.length - 1;
}

/** Adds turns of log output that nothing refers to again. */
export function idle(session, turns, size = 30) {
  const { chat } = session;
  for (let turn = 0; turn < turns; turn++) act(session, shell(`make ${chat.tag()}`, chat.text(size, 'log')));
  return session;
}

/** Works turn by turn until a call compacts, and returns its report, or the last one if none does. */
export async function untilCompacted(session, { most = 300, size = 30, after = () => {} } = {}) {
  for (let turn = 0; turn < most; turn++) {
    const { report } = await idle(session, 1, size).send();
    if (report.compacted) break;
    await after(report);
  }
  return session.last.report;
}

/** A run with these prices and cache rules. The checker of promises goes by the model's name alone. */
export function priced({ prices, cache, ...options } = {}) {
  const session = roomy(options);
  const model = { name: session.options.model, prices: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75, ...prices }, cache };
  session.compactor = createCompactor({ ...session.options, model });
  return session;
}

export const roomy = (options, format = 'anthropic') => new Session(format, { maxTokens: 400_000, ...options });
