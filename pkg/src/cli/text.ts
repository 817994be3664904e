const WIDTH = 100;

export const grouped = (count: number): string => count.toLocaleString('en-US');
export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
export const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

/** A file's own text must not move the cursor or recolour the terminal. */
export const printable = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

export const shortened = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

const wrapped = (text: string): string[] => printable(text).match(new RegExp(`\\S.{0,${WIDTH - 3}}(?= |$)|\\S+`, 'g')) ?? [];
export const paragraph = (text: string): string => wrapped(text).join('\n');
export const bullets = (texts: string[]): string => texts.map((text) => `- ${wrapped(text).join('\n  ')}`).join('\n');

/** The first column is set to the left, and the rest to the right. */
export function table(rows: string[][]): string {
  const widths = rows[0]?.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0)) ?? [];
  const padded = (cell: string, column: number) => (column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0));
  return rows.map((row) => printable(row.map(padded).join('  '))).join('\n');
}

/** With a blank line between them, and none for those that are empty. */
export const sections = (...texts: string[]): string => texts.filter(Boolean).join('\n\n');
