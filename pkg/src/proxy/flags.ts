import { parseArgs } from 'node:util';
import { EXIT, Failure } from '../cli/failure.js';
import type { FetchOptions } from '../fetch/types.js';

const DEFAULT_PORT = 8484;
const DEFAULT_BODY_MB = 64;
const MAX_PORT = 65_535;

interface Flag {
  value?: 'URL' | 'N' | 'NAME' | 'SHARE';
  /** The option of `compactingFetch` that it sets. */
  option?: keyof FetchOptions;
  about: string;
}

const FLAGS: Record<string, Flag> = {
  upstream: { value: 'URL', about: 'The provider, such as https://api.anthropic.com' },
  port: { value: 'N', about: `The port on 127.0.0.1. Default ${DEFAULT_PORT}; 0 takes a free one` },
  'max-tokens': { value: 'N', option: 'maxTokens', about: 'The ceiling for a request. Needed for an unknown model' },
  'summary-model': { value: 'NAME', option: 'summaryModel', about: "A cheaper model, or none. Default: each request's own" },
  'dry-run': { option: 'dryRun', about: 'Change nothing, and show what would have been saved' },
  model: { value: 'NAME', option: 'model', about: "Whose prices, window and cache apply. Default: each request's own" },
  policy: { value: 'NAME', option: 'policy', about: 'auto, structured, threshold or sliding-window' },
  threshold: { value: 'N', option: 'threshold', about: 'The prompt size at which to compact' },
  'keep-turns': { value: 'N', option: 'keepTurns', about: 'Recent turns kept word for word' },
  retention: { value: 'SHARE', option: 'retention', about: 'For auto: from 0 (cheapest) to 1 (loses least)' },
  'timeout-ms': { value: 'N', option: 'timeoutMs', about: 'How long a summary may take. Default 120000' },
  'max-body-mb': { value: 'N', about: `Larger requests are refused. Default ${DEFAULT_BODY_MB}` },
  help: { about: 'Print this text' },
};

export const HELP = `Usage: context-compactor proxy --upstream URL [options]

Compacts an agent's requests on their way to the provider. Point the agent's base
URL at the address that it prints. Keys pass through, and are never logged or stored.

${Object.entries(FLAGS).map(([flag, { value = '', about }]) => `  --${`${flag} ${value}`.padEnd(20)}${about}`).join('\n')}`;

export interface Flags {
  upstream: URL;
  port: number;
  maxBodyBytes: number;
  options: FetchOptions;
}

const misuse = (message: string) => new Failure(EXIT.usage, message);

function split(args: string[]): Record<string, unknown> {
  const options = Object.fromEntries(Object.entries(FLAGS).map(([flag, { value }]) => [flag, { type: value ? 'string' : 'boolean' } as const]));
  try {
    return parseArgs({ args, options: { ...options, help: { type: 'boolean', short: 'h' } } }).values;
  } catch (error) {
    throw misuse((error as Error).message);
  }
}

function valueOf(flag: string, given: unknown): unknown {
  const kind = FLAGS[flag]?.value;
  if (flag === 'summary-model' && given === 'none') return false;
  if (kind !== 'N' && kind !== 'SHARE') return given;
  const [form, wanted] = kind === 'N' ? [/^\d+$/, 'a whole number, in digits only'] : [/^\d*\.?\d+$/, 'a number such as 0.5'];
  if (!form.test(String(given))) throw misuse(`--${flag} must be ${wanted}, not "${given}".`);
  return Number(given);
}

/** The address is not repeated in an error, since it may hold a key. */
function upstreamOf(given: unknown): URL {
  if (typeof given !== 'string') throw misuse('Give the provider: context-compactor proxy --upstream URL');
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given)) throw misuse('--upstream must be a URL that starts with https:// or http://.');
  const url = new URL(given);
  if (url.username || url.password || url.search) throw misuse('--upstream takes no password or query: the client sends its own key.');
  return url;
}

export function parseFlags(args: string[]): Flags | 'help' {
  const values = Object.fromEntries(Object.entries(split(args)).map(([flag, given]) => [flag, valueOf(flag, given)]));
  if (values.help) return 'help';
  const { port = DEFAULT_PORT, 'max-body-mb': megabytes = DEFAULT_BODY_MB } = values as Record<string, number | undefined>;
  if (port > MAX_PORT) throw misuse(`--port must be at most ${MAX_PORT}.`);
  if (megabytes < 1) throw misuse('--max-body-mb must be at least 1.');
  const options = Object.entries(FLAGS).flatMap(([flag, { option }]) => (option && flag in values ? [[option, values[flag]]] : []));
  return { upstream: upstreamOf(values.upstream), port, maxBodyBytes: megabytes * 1e6, options: Object.fromEntries(options) };
}

/** Rewords a message about options for someone who typed flags. */
export function inFlags(message: string): string {
  return message.replace(/`(\w+)`/g, (quoted, option) => {
    const flag = Object.keys(FLAGS).find((flag) => FLAGS[flag]?.option === option);
    return flag ? `--${flag}` : quoted;
  });
}
