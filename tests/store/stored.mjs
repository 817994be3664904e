// A history as a database gives it: parsed anew for every slice.

/** `loaded` lists the slices that were asked for. */
export function storeOf(history, { isAsync = true } = {}) {
  const loaded = [];
  const slice = (from, to) => {
    loaded.push([from, to]);
    return history.slice(from, to).map((message) => JSON.parse(JSON.stringify(message)));
  };
  return { length: history.length, slice: isAsync ? async (from, to) => slice(from, to) : slice, loaded };
}

export const countLoaded = ({ loaded }) => loaded.reduce((sum, [from, to]) => sum + to - from, 0);

/** Shares words with any prompt, and differs with it. */
export const summarize = ({ prompt }) => `Goal: finish the work.\nDecisions: the prompt had ${prompt.length} characters.`;
