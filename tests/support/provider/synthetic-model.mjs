// A scripted stand-in for a model. It knows only what its request holds, as a real one would.

export const FACT = 'The first error is on page 3.';
export const SUMMARY = 'Goal: finish the task. Synthetic summary: the work so far was checked step by step, nothing is blocked, and the remaining steps are still to do.';
export const LAST_PAGE = 30;

/** The examples and tests give the callbacks a model of their own. */
export const isCallback = ({ model }) => /haiku|luna/.test(model);
export const isClassify = (request) => isCallback(request) && request.text.includes('mid_derivation');
export const isSummary = (request) => isCallback(request) && !isClassify(request);

const NOTE = 'I compared each line with the ones before it, and the pattern of slow requests still points at the same upstream service.';

/** The one string argument of a tool that the request offers. */
function argument({ body }, name, value) {
  const tool = body.tools.map((offered) => offered.function ?? offered).find((offered) => offered.name === name);
  const [key] = Object.keys((tool.input_schema ?? tool.parameters).properties);
  return key ? { [key]: value } : {};
}

/** Reads the log page by page, and uses each of the compactor's tools once if they are offered. */
function logReader(request) {
  const { lastCall, toolNames } = request;
  const read = (page) => ({ text: `Page ${page} is next. ${NOTE}`, calls: [{ name: 'read_log', input: { page } }] });
  const use = (name, value) => toolNames.includes(name) && { calls: [{ name, input: argument(request, name, value) }] };
  if (!lastCall) return read(1);
  if (lastCall.name === 'remember_fact') return read(4);
  if (lastCall.name === 'compact_context') return read(9);
  if (lastCall.name === 'recall_context') return { text: `Done. Recalled: ${lastCall.result}` };
  const { page } = lastCall.input;
  if (page === 3) return use('remember_fact', FACT) || read(4);
  if (page === 8) return use('compact_context', 'The first pages are done.') || read(9);
  return page < LAST_PAGE ? read(page + 1) : use('recall_context', 'request 2-7 ') || { text: 'Done.' };
}

export function syntheticModel(request) {
  if (isCallback(request)) return { text: isClassify(request) ? 'resolved' : SUMMARY };
  if (request.toolNames.includes('read_log')) return logReader(request);
  const points = [1, 2, 3, 4, 5, 6].map((point) => `Point ${point} is filler that stands in for a real answer, so that the conversation grows.`);
  return { text: `A synthetic reply to "${request.lastText.slice(0, 80)}". ${points.join(' ')}` };
}

/** After the log, compacts on "Tidy up", so that the request for the next message has no reason to. */
export function tidyingModel(request) {
  if (isCallback(request) || !['Tidy up', 'Thanks'].includes(request.lastText)) return syntheticModel(request);
  const tidies = request.lastText === 'Tidy up' && !request.lastCall;
  return tidies ? { calls: [{ name: 'compact_context', input: { reason: 'The log is read.' } }] } : { text: 'Done.' };
}
