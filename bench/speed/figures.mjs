export const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
export const milliseconds = (ms) => (ms < 10 ? ms.toPrecision(2) : ms.toFixed(0));

/** As a Markdown table. */
export function print(title, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  const columns = Object.keys(rows[0]);
  const rule = `|${columns.map((_, nth) => (nth === 0 ? '---' : '--:')).join('|')}|`;
  console.log([`\n## ${title}\n`, line(columns), rule, ...rows.map((row) => line(Object.values(row)))].join('\n'));
}

/** Measures one item at a time. */
export async function collect(items, measure) {
  const results = [];
  for (const item of items) results.push(await measure(item));
  return results;
}
