// Would the provider accept this request? Written from the providers' rules, apart from the engine's own.
import { aiSdk, aiSdkUi } from './validity/ai-sdk.mjs';
import { anthropic } from './validity/anthropic.mjs';
import { gemini } from './validity/gemini.mjs';
import { openaiChat } from './validity/openai-chat.mjs';
import { openaiResponses } from './validity/openai-responses.mjs';

const RULES = {
  'openai-chat': openaiChat,
  'openai-responses': openaiResponses,
  anthropic,
  gemini,
  'ai-sdk': aiSdk,
  'ai-sdk-ui': aiSdkUi,
};

export const FORMATS = Object.keys(RULES);

/**
 * Why the provider would refuse the request, each as `code: detail`. Empty if it would not.
 * @param {string} format
 * @param {readonly any[]} messages
 * @param {object} [request]
 * @param {string} [request.model]
 * @param {unknown} [request.system]
 * @param {unknown} [request.tools]
 * @param {boolean} [request.allowPending] Accept a request that stops inside the model's turn, such as on an unanswered call.
 * @param {readonly any[]} [request.history] What the provider produced, for the rules that only it can know.
 * @returns {string[]}
 */
export function violations(format, messages, request = {}) {
  if (messages.length === 0) return ['empty_request: no messages'];
  return [...RULES[format](messages, { ...request, model: request.model ?? '' })];
}
