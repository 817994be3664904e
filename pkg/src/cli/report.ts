import type { ErrorCode, ReplayFigures, ReplayResult, ReplayRun, ReplayTotal } from 'context-compactor/replay';
import { bullets, counted, dollars, grouped, paragraph, printable, sections, shortened, table } from './text.js';

export { printable };

export interface Replayed {
  name: string;
  result: ReplayResult;
}

export interface Skipped {
  name: string;
  code: ErrorCode;
  error: string;
}

type Figures = ReplayFigures<string>;
type Columns<Row> = Record<string, (row: Row) => string>;

const NOTHING = '-';
const BLIND_STEPS_SHOWN = 3;
const NAMES_SHOWN = 3;
const NAME_WIDTH = 48;
const QUOTE_WIDTH = 60;
const BLIND_LEGEND = 'A blind step is a reply that used a name or a line which its prompt no longer held.';

function change({ saving }: Figures): string {
  if (saving === null) return NOTHING;
  const percent = Math.round(-100 * saving);
  return `${percent > 0 ? '+' : ''}${percent}%`;
}

function breakEven({ breakEvenCacheRead: price, compactions, decidesByPrice }: ReplayRun<string>): string {
  if (decidesByPrice) return 'adapts';
  if (price === null) return compactions > 0 ? 'never' : NOTHING;
  return price === 0 ? 'always' : dollars(price);
}

const columnsAgainst = (baseline: Figures): Columns<Figures> => ({
  Bill: (run) => dollars(run.bill),
  Change: (run) => (run === baseline ? NOTHING : change(run)),
  'Cache hits': (run) => `${(100 * run.cacheHitRate).toFixed(1)}%`,
  'Peak tokens': (run) => grouped(run.peakTokens),
  Compactions: (run) => grouped(run.compactions),
  // What an agent's own compactions lost cannot be measured.
  'Blind steps': (run) => (['recorded', 'mixed'].includes(run.policy) && run.compactions > 0 ? '?' : grouped(run.blindSteps)),
});

function figuresTable<Row extends Figures>(rows: Row[], heading: string, label: (row: Row) => string, columns: Columns<Row>): string {
  // The figures of a run that stopped early would look like a saving.
  const cells = (row: Row) => Object.values(columns).map((cell) => (row.error === null ? cell(row) : NOTHING));
  return table([[heading, ...Object.keys(columns)], ...rows.map((row) => [label(row), ...cells(row)])]);
}

function policiesTable<Row extends Figures>(baseline: Row, runs: Row[], more: Columns<Row> = {}): string {
  const rows = [baseline, ...runs.filter((run) => run.policy !== baseline.policy)];
  const label = ({ policy }: Row) => (policy === 'mixed' ? 'baseline' : policy);
  return figuresTable(rows, 'Policy', label, { ...columnsAgainst(baseline), ...more });
}

function advice({ baseline, sweep, recommendation }: ReplayTotal, flags: string[]): string {
  if (!recommendation) return '';
  const { retention, reason, code } = recommendation;
  const command = ['context-compactor proxy --upstream URL', ...flags, `--retention ${retention}`].join(' ');
  const points = sweep.some((point) => point.compactions > 0) ? figuresTable(sweep, 'auto, retention', (point) => String(point.retention), columnsAgainst(baseline)) : '';
  return sections(points, `${paragraph(`Recommended: retention ${retention}. ${reason}`)}\n  ${printable(code)}\n  ${command}`);
}

function firstBlindSteps({ policy, turns, blindSteps }: ReplayRun): string {
  const lines = turns.flatMap(({ missing: [first] }, index) =>
    first ? `Request ${index + 1}: message ${first.neededBy.index} used \`${shortened(first.text, QUOTE_WIDTH)}\`, from message ${first.heldBy.index}.` : [],
  );
  const heading = blindSteps > BLIND_STEPS_SHOWN ? `The first blind steps of ${policy} (--json has all, and --turn prints a prompt):` : `The blind steps of ${policy}:`;
  return blindSteps > 0 ? `${heading}\n${bullets(lines.slice(0, BLIND_STEPS_SHOWN))}` : '';
}

function trouble({ policy, error, over, requests, peakTokens }: Figures, window: number | null): string[] {
  if (error !== null) return [`${policy} stopped at request ${grouped(requests + 1)}: ${error}`];
  if (over === 0) return [];
  const beyond = window !== null && peakTokens > window ? `, and would not fit the model's window of ${grouped(window)}` : '';
  return [`${policy} is above the ceiling in ${counted(over, 'request')}${beyond}. It is billed as if sent.`];
}

export function report(result: ReplayResult, messages: number, proxyFlags: string[]): string {
  const { format, model, maxTokens, contextWindow, prices, baseline, runs, warnings, assumptions } = result;
  const size = `${counted(messages, 'message')} (${format}), ${counted(baseline.requests, 'request')}`;
  const legend = [
    BLIND_LEGEND,
    'Break-even is the price of a million cached tokens above which a policy costs less than the first row. auto adapts to the price, so it has none.',
    `A million tokens cost ${dollars(prices.input)} as input, ${dollars(prices.cacheRead)} read from the cache and ${dollars(prices.cacheWrite)} written to it.`,
  ];
  const firstPolicy = runs[1];
  return sections(
    printable(`${size}, ${model || 'no named model'}, ceiling ${counted(maxTokens, 'token')}`),
    policiesTable<ReplayRun<string>>(baseline, runs, { 'Break-even': (run) => (run === baseline ? NOTHING : breakEven(run)) }),
    bullets([...warnings, ...runs.flatMap((run) => trouble(run, contextWindow))]),
    firstPolicy ? firstBlindSteps(firstPolicy) : '',
    advice(result, proxyFlags),
    bullets([...legend, ...assumptions]),
  );
}

/** Each remark once, with those that it is about. Remarks that differ only in their figures count as one. */
function gathered(remarks: { name: string; text: string }[], all: number): string[] {
  const groups = new Map<string, typeof remarks>();
  for (const remark of remarks) {
    const kind = remark.text.replace(/\d[\d,.]*/g, '');
    const group = groups.get(kind) ?? [];
    groups.set(kind, group);
    group.push(remark);
  }
  return [...groups.values()].map((group) => {
    const text = group[0]?.text ?? '';
    const isAlike = group.every((remark) => remark.text === text);
    if (isAlike && group.length === all) return text;
    const named = group.slice(0, isAlike ? NAMES_SHOWN : 1).map(({ name }) => name);
    const others = group.length > named.length ? ` (and ${grouped(group.length - named.length)} more${isAlike ? '' : ', with other figures'})` : '';
    return `${named.join(', ')}${others}: ${text}`;
  });
}

function conversationsTable(replayed: Replayed[]): string {
  const policyOf = ({ runs }: ReplayResult) => (runs[1] ?? runs[0]) as ReplayRun;
  const rows = replayed.map(({ name, result }) => {
    const [{ baseline }, run] = [result, policyOf(result)];
    const label = name.length > NAME_WIDTH ? `…${name.slice(1 - NAME_WIDTH)}` : name;
    return [label, grouped(baseline.requests), baseline.policy, dollars(baseline.bill), dollars(run.bill), change(run), grouped(run.blindSteps)];
  });
  const policy = replayed[0] ? policyOf(replayed[0].result).policy : '';
  return table([['Conversation', 'Requests', 'Baseline', 'Bill', policy, 'Change', 'Blind'], ...rows]);
}

export function reportOnSeveral(total: ReplayTotal, replayed: Replayed[], skipped: Skipped[], proxyFlags: string[]): string {
  const remarks = (key: 'warnings' | 'assumptions') => gathered(replayed.flatMap(({ name, result }) => result[key].map((text) => ({ name, text }))), replayed.length);
  const reasons = gathered(skipped.map(({ name, error }) => ({ name, text: error })), Infinity);
  return sections(
    conversationsTable(replayed),
    `In all: ${counted(replayed.length, 'conversation')}, ${counted(total.baseline.requests, 'request')}`,
    policiesTable<Figures>(total.baseline, total.runs),
    skipped.length > 0 ? `Left out: ${grouped(skipped.length)}\n${bullets(reasons)}` : '',
    bullets(remarks('warnings')),
    advice(total, proxyFlags),
    bullets([BLIND_LEGEND, ...remarks('assumptions')]),
  );
}
