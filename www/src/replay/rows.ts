// What the table, the charts and the headline all need to know about a result's runs.
import type { ReplayFigures, ReplayResult, ReplayRun } from 'context-compactor/replay';
import type { RunName } from '../policies.ts';

export type Run = ReplayRun<RunName>;

/** The baseline first, and each run once. */
export const rowsOf = ({ baseline, runs }: ReplayResult): Run[] => [baseline, ...runs.filter(({ policy }) => policy !== baseline.policy)];

/** Sending everything is no real choice once it outgrows the model's window. */
export const outgrowsWindow = (run: Run, { contextWindow }: ReplayResult): boolean => run.policy === 'none' && run.peakTokens > (contextWindow ?? Infinity);

export const possibleRows = (result: ReplayResult): Run[] => rowsOf(result).filter((run) => run === result.baseline || !outgrowsWindow(run, result));

/** What an agent's own compactions lost cannot be measured. */
export const hasBlindCount = ({ policy, compactions }: ReplayFigures<RunName>): boolean => policy !== 'recorded' || compactions === 0;
