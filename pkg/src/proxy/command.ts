import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { CompactorError } from 'context-compactor';
import { EXIT, Failure } from '../cli/failure.js';
import { compactingFetch } from '../fetch.js';
import { HELP, inFlags, parseFlags, type Flags } from './flags.js';
import { Log } from './log.js';
import { proxyServer } from './server.js';
import { sendUpstream } from './upstream.js';

const CANNOT_LISTEN = 1;

async function serve({ upstream, port, maxBodyBytes, options }: Flags): Promise<void> {
  const log = new Log(options.dryRun === true);
  const fetch = compactingFetch({
    ...options,
    fetch: sendUpstream,
    onReport: (report, request) => log.report(report, request),
    onOutcome: (outcome) => log.outcome(outcome),
    onPassThrough: ({ path, message }) => log.once(`${path} passed through unchanged. ${inFlags(message)}`),
  });
  const server = proxyServer({ upstream, maxBodyBytes, fetch, onRefusal: (status, message) => log.once(`Answered ${status}: ${message}`) });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    throw new Failure(CANNOT_LISTEN, `Cannot listen on port ${port} (${code}). Choose another with --port.`);
  });
  // The agent depends on us, even when nobody reads what we print.
  process.stdout.on('error', () => {});
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      log.total();
      server.close().closeAllConnections();
    });
  }
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  console.log(`Listening on ${address}, for ${upstream.href}${options.dryRun ? ' (a dry run: nothing is changed)' : ''}`);
}

export async function proxyCommand(args: string[]): Promise<void> {
  try {
    const flags = parseFlags(args);
    if (flags === 'help') console.log(HELP);
    else await serve(flags);
  } catch (thrown) {
    const error = thrown instanceof CompactorError ? new Failure(EXIT.usage, inFlags(thrown.message)) : thrown;
    if (!(error instanceof Failure)) throw error;
    console.error(error.message);
    if (error.exitCode === EXIT.usage) console.error('For the options, run: context-compactor proxy --help');
    process.exitCode = error.exitCode;
  }
}
