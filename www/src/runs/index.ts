import { browserRun } from './browser.ts';
import { chatRun } from './chat.ts';
import { codingRun } from './coding.ts';
import { researchRun } from './research.ts';
import { supportRun } from './support.ts';

/** Each run, with the ceiling in tokens under which it is first shown. */
export const SYNTHETIC_RUNS = {
  coding: { record: codingRun, ceiling: 100_000 },
  chat: { record: chatRun, ceiling: 8_000 },
  browser: { record: browserRun, ceiling: 50_000 },
  support: { record: supportRun, ceiling: 100_000 },
  research: { record: researchRun, ceiling: 100_000 },
};

export type SyntheticName = keyof typeof SYNTHETIC_RUNS;
