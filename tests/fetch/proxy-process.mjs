import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { root } from '../../scripts/shell.mjs';

export const CLI = join(root, 'pkg/dist/cli.js');

/** Runs the command on a free port. `stop()` gives all that it printed. */
export async function startProxy(upstream, ...flags) {
  const child = spawn(process.execPath, [CLI, 'proxy', '--upstream', upstream, '--port', '0', ...flags]);
  const closed = once(child, 'close');
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (printed += text));
  await Promise.race([once(child.stdout, 'data'), closed]);
  const [, url] = /Listening on (\S+),/.exec(printed) ?? [];
  if (!url) throw new Error(printed);
  return { url, stop: async () => (child.kill(), await closed, printed) };
}
