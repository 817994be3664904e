// Tells `onCompaction` when a call's compaction starts and ends.
import type { CompactionEvent, CompactorOptions, Cause, Report } from './types.js';

/** A compaction that the engine has decided on, and the size of the request without it. */
export type Due = { cause: Cause; tokensBefore: number };

/** For one call. Every start is followed by one end. */
export class Announcer {
  readonly #hook: CompactorOptions['onCompaction'];
  readonly #onError: (error: unknown) => void;
  #due: Due | undefined;

  constructor(hook: CompactorOptions['onCompaction'], onError: (error: unknown) => void) {
    this.#hook = hook;
    this.#onError = onError;
  }

  start(due: Due): void {
    if (this.#due) return;
    this.#due = due;
    this.#tell({ phase: 'start', cause: due.cause });
  }

  /** There is no report if the call was aborted, or failed. */
  end(report: Report | undefined): void {
    if (report?.compacted) this.start(report);
    if (!this.#due) return;
    const { cause, compacted, tokensBefore, tokens } = report ?? { ...this.#due, compacted: false, tokens: this.#due.tokensBefore };
    this.#tell({ phase: 'end', cause, compacted, tokensBefore, tokens });
  }

  #tell(event: CompactionEvent): void {
    try {
      Promise.resolve(this.#hook?.call(undefined, event)).catch(this.#onError);
    } catch (error) {
      this.#onError(error);
    }
  }
}
