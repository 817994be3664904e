// Synthetic replies for the tests of the two chats.
import { isCallback, syntheticModel } from '../support/provider/synthetic-model.mjs';

export const ASIDE = 'The stopcock is behind the loose panel under the stairs.';

/** About as long as a real assistant's. */
export const atLength = (request) => (isCallback(request) ? syntheticModel(request) : { text: syntheticModel(request).text.repeat(4) });

/** The same, but the reply about the cellar has a detail in its middle, where a record is unlikely to keep it. */
export function withAside(request) {
  if (isCallback(request) || !request.lastText.includes('about the cellar')) return atLength(request);
  const { text } = syntheticModel(request);
  return { text: [text, text, ASIDE, text, text].join('\n\n') };
}
