import { warmUp } from './warm-up.js';

export * from './index.js';

void warmUp();
