import type { ReplayResult, ReplayRun } from 'context-compactor/replay';

const WIDTH = 100;
const NOTHING = '-';

const grouped = (count: number) => count.toLocaleString('en-US');
const counted = (count: number, noun: string) => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
const dollars = (usd: number) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

/** A file's own text must not move the cursor or recolour the terminal. */
export const printable = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

function change(run: ReplayRun, none: ReplayRun): string {
  if (run === none || none.bill === 0) return NOTHING;
  const percent = Math.round(100 * (run.bill / none.bill - 1));
  return `${percent > 0 ? '+' : ''}${percent}%`;
}

function breakEven({ breakEvenCacheRead: price, compactions }: ReplayRun): string {
  if (price === null) return compactions > 0 ? 'never' : NOTHING;
  return price === 0 ? 'always' : dollars(price);
}

const COLUMNS: Record<string, (run: ReplayRun, none: ReplayRun) => string> = {
  Bill: (run) => dollars(run.bill),
  'vs none': change,
  'Cache hits': (run) => `${(100 * run.cacheHitRate).toFixed(1)}%`,
  'Peak tokens': (run) => grouped(run.peakTokens),
  Compactions: (run) => grouped(run.compactions),
  'Blind steps': (run) => grouped(run.blindSteps),
  'Break-even': breakEven,
};

function table(runs: ReplayRun[]): string[] {
  // The figures of a run that stopped early would look like a saving.
  const cells = (run: ReplayRun) => Object.values(COLUMNS).map((cell) => (run.error === null ? cell(run, runs[0] ?? run) : NOTHING));
  const rows = [['Policy', ...Object.keys(COLUMNS)], ...runs.map((run) => [run.policy, ...cells(run)])];
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) => row.map((cell, column) => (column === 0 ? cell.padEnd(widthOf(0)) : cell.padStart(widthOf(column)))).join('  '));
}

function trouble({ policy, error, over, turns }: ReplayRun): string[] {
  if (error !== null) return [`${policy} stopped at request ${grouped(turns.length + 1)}: ${error}`];
  return over > 0 ? [`${policy} is above the ceiling in ${counted(over, 'request')}, billed as if sent.`] : [];
}

function bullet(text: string): string {
  const lines = printable(text).match(new RegExp(`\\S.{0,${WIDTH - 3}}(?= |$)|\\S+`, 'g')) ?? [];
  return `- ${lines.join('\n  ')}`;
}

export function report({ format, model, maxTokens, prices, runs, assumptions }: ReplayResult, messages: number): string {
  const size = `${counted(messages, 'message')} (${format}), ${counted(runs[0]?.turns.length ?? 0, 'request')}`;
  const legend = [
    'A blind step is a reply that quoted something which its prompt no longer held.',
    `Break-even is the price of a million cached tokens above which a policy costs less than none. This model charges ${dollars(prices.cacheRead)}.`,
  ];
  return [
    printable(`${size}, ${model || 'no named model'}, ceiling ${counted(maxTokens, 'token')}`),
    '',
    ...table(runs),
    '',
    ...[...runs.flatMap(trouble), ...legend, ...assumptions].map(bullet),
  ].join('\n');
}
