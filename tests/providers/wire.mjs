// What the tests of provider rules share.
import { createCompactor } from 'context-compactor';

export const user = (content) => ({ role: 'user', content });
export const occurrences = (value, text) => (typeof value === 'string' ? value : JSON.stringify(value)).split(text).length - 1;
export const logOf = (name, lines = 60) => Array.from({ length: lines }, (_, line) => `${name} valve ${line} held at ${(line * 37) % 101} bar`).join('\n');

export const compactOnce = (options, history, call) => createCompactor(options).compact(history, call);
export const tokensOf = async (options, history, call) => (await compactOnce(options, history, call)).report.tokens;

/** A `fetch` for a provider's SDK that keeps each request's body, and answers with `reply(nth)`. */
export function recordingFetch(reply) {
  const bodies = [];
  async function fetch(_, { body }) {
    bodies.push(JSON.parse(body));
    return Response.json(reply(bodies.length));
  }
  return { fetch, bodies };
}
