// Figures and errors, as the page writes them.
const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const cents = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });
const smallSum = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', maximumSignificantDigits: 2 });

export const grouped = (count: number): string => whole.format(count);
export const abbreviated = (count: number): string => short.format(count);
export const dollars = (sum: number): string => (sum > 0 && sum < 0.1 ? smallSum : cents).format(sum);
export const percent = (share: number): string => `${Math.round(share * 100)}%`;
export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The fields on this page that set the library's options. */
const FIELD_NAMES = new Map([
  ['maxTokens', 'Ceiling'], ['threshold', 'Threshold'], ['model', 'Model'], ['summaryModel', 'Model for callbacks'], ['policy', 'Policy'],
  ['prices', 'Prices'], ['input', 'Input'], ['output', 'Output'], ['cacheRead', 'Cache read'], ['cacheWrite', 'Cache write'],
]);

/** A message of the library's, with the page's names for the options and messages that it mentions. */
export function inPageWords(text: string): string {
  return text
    // Advice to write code does not apply here.
    .replace(/, or `[^`]*\{[^`]*`/g, '')
    .replace(/`?\b(?:history|messages)\[(\d+)\]`?/g, 'message $1')
    .replace(/`(?:\w+\.)*(\w+)`/g, (code, name: string) => (FIELD_NAMES.has(name) ? `“${FIELD_NAMES.get(name)}”` : code));
}

/** How `value` differs from `base`, as in `−35%`. */
export function change(value: number, base: number): string {
  const points = base > 0 ? Math.round((value / base - 1) * 100) : 0;
  return points === 0 ? '0%' : `${points < 0 ? '−' : '+'}${Math.abs(points)}%`;
}
