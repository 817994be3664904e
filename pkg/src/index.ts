import { describeError } from './callbacks.js';
import { WasmCompactor } from './compactor.js';
import { engineModule } from './module.js';
import type { AnyMessage, Compactor, CompactorOptions, Format } from './types.js';

export { CompactorError, type ErrorCode } from './errors.js';
export * from './conversations.js';
export type * from './types.js';

/** Makes the compactor for one conversation. */
export function createCompactor<F extends Format, Message = AnyMessage>(options: CompactorOptions<F, Message>): Compactor<F> {
  return new WasmCompactor<F>(options);
}

/** Whether a provider's error says that the request was too long. If so, pass it to `compact` as `overflow`. */
export function isContextOverflow(error: unknown): boolean {
  const description = describeError(error);
  return engineModule.run(({ isOverflow }) => isOverflow(description));
}
