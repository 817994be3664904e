import * as library from 'context-compactor';
import { outcomes } from './outcomes.js';

export default { fetch: async () => Response.json(await outcomes(library, 'anthropic')) };
