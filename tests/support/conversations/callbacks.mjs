// Stand-ins for the models behind `summarize` and `classify`.
import { RUBBISH } from '../promises.mjs';
import { tagsIn } from './content.mjs';

export const SUMMARY = 'Goal: the agent read the ledger files and chose to keep the parser.';

/** Repeats tags from its input, so that a summary which outlives its branch is seen. */
export function goodSummary({ prompt }) {
  const tags = tagsIn(prompt);
  return `${SUMMARY} It looked at ${[...tags.slice(0, 2), ...tags.slice(-2)].join(', ')}.`;
}

/** A summary of about `tokens`, with no line like another. */
export const longSummary = (tokens) => Array.from({ length: tokens / 16 }, (_, nth) => `Done: part ${nth} of the ledger now gives ${7 * nth}.`).join('\n');

export const BAD_SUMMARIES = {
  throws() {
    throw new Error('the provider is down');
  },
  rejects: () => Promise.reject('not even an Error'),
  hangs: () => new Promise(() => {}),
  'is empty': () => ' \n',
  'is null': () => null,
  'is not text': () => ({ text: 42, other: RUBBISH }),
  'is cut at its limit': () => ({ text: `${SUMMARY} ${RUBBISH} and then`, finishReason: 'length' }),
  'is a tool call': () => `<tool_call>{"name":"read_file","arguments":{"path":"${RUBBISH}"}}</tool_call>`,
  'is too long': ({ maxTokens }) => `${RUBBISH} went on. `.repeat(maxTokens),
};

/** Wraps a callback and lists its requests in `.requests`. */
export function recorded(callback) {
  const wrapper = (request) => {
    wrapper.requests.push(request);
    return callback(request);
  };
  wrapper.requests = [];
  return wrapper;
}

/** A `summarize` that answers only when told to. `asked` settles at the first request. */
export function deferredSummary() {
  const [asked, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const summarize = recorded(async (request) => {
    asked.resolve(request);
    await released.promise;
    return goodSummary(request);
  });
  return { summarize, asked: asked.promise, release: released.resolve };
}
