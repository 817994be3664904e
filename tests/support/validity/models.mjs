// The facts about a model that decide which rules apply to it.

/** @returns {{ family: string, version: number } | undefined} */
function claude(model) {
  const current = /claude-([a-z]+)-(\d)(?:[-.](\d)(?!\d))?/.exec(model);
  if (current) return { family: current[1], version: Number(`${current[2]}.${current[3] ?? 0}`) };
  return model.includes('claude-3') ? { family: 'early', version: 3 } : undefined;
}

const versionOf = (pattern, model) => Number(pattern.exec(model)?.[1] ?? 0);
const gptVersion = (model) => versionOf(/gpt-(\d+(?:\.\d+)?)/, model);
const isFable = ({ family }) => family === 'fable' || family === 'mythos';

export const isClaude = (model) => model.includes('claude');
export const isGpt = (model) => gptVersion(model) > 0;
export const isDeepSeek = (model) => model.includes('deepseek');
export const takesBreakpoints = (model) => gptVersion(model) >= 5.6;
export const refusesPrefill = (model) => (claude(model)?.version ?? 0) >= 4.6;
export const checksSignatures = (model) => versionOf(/gemini-(\d+(?:\.\d+)?)/, model) >= 3;
export const refusesModelLast = (model) => /gemini-3\.[78]-flash/.test(model);

export function bindsThinking(model) {
  const known = claude(model);
  return known !== undefined && known.version >= (isFable(known) ? 5.1 : 5.5);
}

export function takesLateSystem(model) {
  const known = claude(model);
  return known === undefined || isFable(known) || known.version >= (known.family === 'opus' ? 4.8 : 5.5);
}

export function mostImages(model, hasLarge) {
  const known = claude(model);
  if (!known) return Infinity;
  if (hasLarge) return 20;
  return known.version >= 4.6 ? 600 : 100;
}

/** These copy Anthropic's format, and refuse a call that comes back without its thinking. */
export const needsThinkingBack = (model) => /kimi|deepseek|minimax/i.test(model);

export function templateOf(model) {
  if (/gemma/i.test(model)) return 'gemma';
  return /(mi|mini|magi|dev|code)stral/i.test(model) ? 'mistral' : undefined;
}
