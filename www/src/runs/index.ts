import { codingRun } from './coding.ts';
import { researchRun } from './research.ts';
import { supportRun } from './support.ts';

export const SYNTHETIC_RUNS = { coding: codingRun, support: supportRun, research: researchRun };

export type SyntheticName = keyof typeof SYNTHETIC_RUNS;
