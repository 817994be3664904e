// Would the provider accept this request? Written from the providers' rules, apart from the engine's own.
import { aiSdk, aiSdkUi, modelMessagesOf } from './validity/ai-sdk.mjs';
import { anthropic } from './validity/anthropic.mjs';
import { gemini } from './validity/gemini.mjs';
import { images } from './validity/images.mjs';
import { templateOf } from './validity/models.mjs';
import { openaiChat } from './validity/openai-chat.mjs';
import { openaiResponses } from './validity/openai-responses.mjs';
import { TEMPLATES, TURNS } from './validity/turns.mjs';

const RULES = {
  'openai-chat': openaiChat,
  'openai-responses': openaiResponses,
  anthropic,
  gemini,
  'ai-sdk': aiSdk,
  'ai-sdk-ui': aiSdkUi,
};

export const FORMATS = Object.keys(RULES);

const turnsOf = (format, messages) => (format === 'ai-sdk-ui' ? TURNS['ai-sdk'](modelMessagesOf(messages)) : TURNS[format](messages));

/** Any model may be behind a strict template, so a request must pass every one that its history passes. */
function* alternation(format, messages, { model, history, template = templateOf(model) }) {
  const [sent, given] = [turnsOf(format, messages), history && turnsOf(format, history)];
  // A call that the user interrupted leaves the model's turn open, so such a history does not alternate.
  const isInterrupted = given?.some((turn, index) => turn === 'user' && given[index - 1] === 'call');
  // Nor does one that the model's next reply would put out of order, such as a run that has lost its first message.
  const answered = given && [...given, ...({ call: ['result', 'reply'], reply: [] }[given.at(-1)] ?? ['reply'])];
  for (const [name, rule] of Object.entries(TEMPLATES)) {
    if (given ? !isInterrupted && rule(answered).next().done : name === template) yield* rule(sent);
  }
}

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
 * @param {'gemma' | 'mistral'} [request.template] The server's chat template, where the model's name does not imply it.
 * @returns {string[]}
 */
export function violations(format, messages, request = {}) {
  if (messages.length === 0) return ['empty_request: no messages'];
  const given = { ...request, model: request.model ?? '' };
  const found = [...RULES[format](messages, given), ...images(messages, given)];
  // Turns can only be told apart in a request that is otherwise sound.
  return found.length > 0 ? found : [...alternation(format, messages, given)];
}
