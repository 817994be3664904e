import { parseArgs } from 'node:util';
import type { ReplayOptions } from 'context-compactor/replay';
import { EXIT, Failure } from './failure.js';

interface Flag {
  /** The option of `replay` that it sets. */
  option: string;
  value: 'NAME' | 'TOKENS' | 'TURNS' | 'SHARE' | 'TIME' | 'USD';
  about: string;
}

const FLAGS: Record<string, Flag> = {
  model: { option: 'model.name', value: 'NAME', about: 'Whose prices, window and cache apply. Default: the one in FILE' },
  'max-tokens': { option: 'maxTokens', value: 'TOKENS', about: 'The ceiling for a request. Needed for an unknown model' },
  policy: { option: 'policies', value: 'NAME', about: 'auto, structured, threshold or sliding-window; may be repeated' },
  threshold: { option: 'threshold', value: 'TOKENS', about: 'The prompt size at which to compact' },
  'keep-turns': { option: 'keepTurns', value: 'TURNS', about: 'Recent turns kept word for word' },
  stride: { option: 'stride', value: 'TURNS', about: 'How far sliding-window moves at a time' },
  retention: { option: 'retention', value: 'SHARE', about: 'For auto: from 0 (cheapest) to 1 (loses least)' },
  'reserve-tokens': { option: 'reserveTokens', value: 'TOKENS', about: 'Input that FILE lacks, such as the system prompt' },
  'summary-model': { option: 'summaryModel', value: 'NAME', about: 'Whose prices apply to summaries' },
  'cache-ttl': { option: 'cache.ttl', value: 'TIME', about: 'The cache lifetime, such as 5m or 1h' },
  'input-price': { option: 'model.prices.input', value: 'USD', about: 'Per million tokens; prices not given follow it' },
  'cache-read-price': { option: 'model.prices.cacheRead', value: 'USD', about: 'Per million tokens' },
  'cache-write-price': { option: 'model.prices.cacheWrite', value: 'USD', about: 'Per million tokens' },
  'output-price': { option: 'model.prices.output', value: 'USD', about: 'Per million tokens' },
};
/** Those that `proxy` takes too, and that bear on how it compacts. */
const PROXY_FLAGS = ['max-tokens', 'threshold', 'keep-turns', 'summary-model'];
const OUTPUT_FLAGS = {
  'turn N': 'Print the prompt of request N, from 1, under --policy (default: auto)',
  'no-sweep': 'Skip the sweep of retention, as --retention does. Much faster',
  json: 'Print the whole result, with every turn, as JSON',
  help: 'Print this text',
};

const helpLine = (flag: string, about: string) => `  --${flag.padEnd(24)}${about}`;

export const HELP = `Usage: context-compactor replay FILE... [--model NAME] [options]
       context-compactor proxy --upstream URL [options]

proxy compacts an agent's requests on their way: see proxy --help.

replay runs recorded conversations under each compaction policy, prints what each
would have cost and lost, and recommends a retention. It calls no model and sends
nothing anywhere.

FILE is a message array or a request body (OpenAI Chat or Responses, Anthropic,
Gemini or AI SDK); a log of Claude Code, Codex, pi, opencode, Gemini CLI, Copilot
CLI, Cline, OpenHands, SWE-agent or mini-swe-agent; a ChatGPT or ShareGPT export;
a folder of such files; or - for standard input. Several are added up.

${Object.entries(FLAGS).map(([flag, { value, about }]) => helpLine(`${flag} ${value}`, about)).join('\n')}
${Object.entries(OUTPUT_FLAGS).map(([flag, about]) => helpLine(flag, about)).join('\n')}

Exit code: 0 if replayed, ${EXIT.file} if FILE cannot be used, ${EXIT.usage} if the arguments are wrong.`;

export interface Command {
  paths: string[];
  /** The request whose prompt is to be printed, from 1. */
  turn: number | undefined;
  json: boolean;
  /** To repeat in a recommended command. */
  proxyFlags: string[];
  options(recordedModel: string | undefined): ReplayOptions;
}

const misuse = (message: string) => new Failure(EXIT.usage, message);

function split(args: string[]) {
  const valued = Object.keys(FLAGS).map((flag) => [flag, { type: 'string', multiple: true }] as const);
  try {
    const options = { ...Object.fromEntries(valued), turn: { type: 'string' }, 'no-sweep': { type: 'boolean' }, json: { type: 'boolean' }, help: { type: 'boolean', short: 'h' } } as const;
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    // The rest of Node's message is about files whose names start with a dash.
    throw misuse((error as Error).message.replace(/ To specify a positional.*|\n.*/s, ''));
  }
}

function valueOf(flag: string, { option, value }: Pick<Flag, 'option' | 'value'>, given: string[]): unknown {
  if (option === 'policies') return given.flatMap((names) => names.split(','));
  const text = given.at(-1) ?? '';
  if (value === 'NAME' || value === 'TIME') return text;
  // 100.000 is a hundred thousand to some, so counts take no fraction.
  const [form, wanted] = value === 'USD' || value === 'SHARE' ? [/^\d*\.?\d+$/, 'a number such as 0.5'] : [/^\d+$/, 'a whole number, in digits only'];
  if (!form.test(text)) throw misuse(`--${flag} must be ${wanted}, not "${text}".`);
  return Number(text);
}

function withValue(holder: object | undefined, [key, ...rest]: string[], value: unknown): unknown {
  return key === undefined ? value : { ...holder, [key]: withValue((holder as Record<string, object> | undefined)?.[key], rest, value) };
}

export function parseCommand(args: string[]): Command | 'help' {
  const { values, positionals } = split(args);
  const [name, ...paths] = positionals;
  if (values.help || name === 'help') return 'help';
  if (name !== 'replay') throw misuse(`${name === undefined ? 'Give a command' : `Unknown command "${name}". Use`}: context-compactor replay FILE, or context-compactor proxy --upstream URL`);
  if (paths.length === 0) throw misuse('Give the FILE or folder to replay, or - for standard input.');

  let options: Omit<ReplayOptions, 'model'> & { model?: { name?: string; prices?: object } } = {};
  const proxyFlags: string[] = [];
  for (const [flag, meaning] of Object.entries(FLAGS)) {
    const given = (values as Record<string, string[] | undefined>)[flag];
    if (!given) continue;
    options = withValue(options, meaning.option.split('.'), valueOf(flag, meaning, given)) as typeof options;
    if (PROXY_FLAGS.includes(flag)) proxyFlags.push(`--${flag} ${given.at(-1)}`);
  }
  const turn = values.turn === undefined ? undefined : (valueOf('turn', { option: 'turn', value: 'TURNS' }, [values.turn]) as number);
  if (turn !== undefined && (options.policies?.length ?? 0) > 1) throw misuse('--turn takes one --policy.');
  options.sweep = !values['no-sweep'] && options.retention === undefined && (options.policies?.includes('auto') ?? true);
  const { name: givenName, prices } = options.model ?? {};
  const modelFor = (recorded: string | undefined) => (prices ? { name: givenName ?? recorded, prices } : givenName);
  return { paths, turn, proxyFlags, json: values.json === true, options: (recorded) => ({ ...options, model: modelFor(recorded) }) };
}

/** Rewords a message about the options of `replay` for someone who typed flags. */
export function inFlags(message: string): string {
  return message.replace(/`([\w.]+)`/g, (quoted, option) => {
    const flag = Object.keys(FLAGS).find((flag) => flag === option || FLAGS[flag]?.option === option);
    return flag ? `--${flag}` : quoted;
  });
}
