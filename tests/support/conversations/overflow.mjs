// Each provider's error for a request of `tokens` that passes its `limit`.
const failure = (status, message, fields) => Object.assign(new Error(message), { status, ...fields });

export const OVERFLOWS = {
  anthropic: (tokens, limit) => failure(400, `400 {"type":"error","error":{"message":"prompt is too long: ${tokens} tokens > ${limit} maximum"}}`),
  'anthropic, by bytes': () => failure(413, '413 Request exceeds the maximum size', { error: { type: 'error', error: { type: 'request_too_large' } } }),
  openai: (tokens, limit) =>
    failure(400, `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${tokens} tokens.`, { code: 'context_length_exceeded' }),
  'openai, without figures': () => failure(400, 'Your input exceeds the context window of this model.'),
  gemini: (tokens, limit) => failure(400, `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${limit}).`),
  'workers ai': (tokens, limit) => new Error(`5021: The estimated number of tokens (${tokens}) exceeded this model context window limit (${limit}).`),
  bedrock: () => failure(400, 'Input is too long for requested model.'),
};

/** Errors whose figures cannot be true of a request of `tokens`, and one that is no overflow at all. */
export const ODD_OVERFLOWS = [
  () => OVERFLOWS.anthropic(231_000, 200_000),
  (tokens) => OVERFLOWS.openai(tokens, 1),
  (tokens) => OVERFLOWS.openai(tokens, 0),
  (tokens) => OVERFLOWS.gemini(tokens, 1e15),
  () => OVERFLOWS.gemini(0, 0),
  () => OVERFLOWS['anthropic, by bytes'](),
  () => failure(429, 'Quota exceeded for the input token count per minute.'),
];
