import { engineModule } from './module.js';
import type { Format } from './types.js';

/** Not public: for `sharing.ts`. A state's JSON, less all that it learnt from usage and errors. */
export function _withoutLearnt(state: string, format: Format): string {
  return engineModule.run(({ withoutLearnt }) => withoutLearnt(state, format));
}
