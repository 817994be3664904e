// The job that the agents in these examples are given: a synthetic log, too long for the ceiling that they set.
import { z } from 'zod';

export const instructions = 'You look into incidents. Read one page at a time, and remember what matters.';
export const task = 'Read pages 1 to 30 of the log, then list the requests that failed.';

export const description = 'Reads one page of the log.';
export const input = z.object({ page: z.number() });
export const inputSchema = { type: 'object' as const, properties: { page: { type: 'number' } }, required: ['page'] };

export function readLog(request: unknown): string {
  const { page } = input.parse(request);
  const lines = Array.from({ length: 20 }, (_, line) => {
    const outcome = page % 3 === 0 && line === 11 ? 'failed: the upstream service timed out' : 'was served from the orders database';
    return `request ${page}-${line} for /orders/${page * 977 + line * 31} ${outcome}`;
  });
  return lines.join('\n');
}
