// The order of turns that strict chat templates demand, in every format.
import { listOf } from './common.mjs';

/** A turn is `system`, `user`, `reply` (the model's, with no call), `call` or `result`. */
function turnsOf(role, { calls, results, says }) {
  if (role === 'system' || role === 'developer') return ['system'];
  if (role === 'assistant' || role === 'model') return [calls ? 'call' : 'reply'];
  return [...(results ? ['result'] : []), ...(says || !results ? ['user'] : [])];
}

const byParts = (key, isCall, isResult) => (messages) =>
  messages.flatMap((message) => {
    const parts = listOf(message[key]);
    const [calls, results] = [parts.some(isCall), message.role === 'tool' || parts.some(isResult)];
    return turnsOf(message.role, { calls, results, says: message.role !== 'tool' && !parts.every(isResult) });
  });

const chat = (messages) =>
  messages.flatMap(({ role, tool_calls, function_call }) =>
    turnsOf(role, { calls: tool_calls?.length > 0 || function_call, results: role === 'tool' || role === 'function' }));

/** A call joins the message or the calls before it. What the server ran is a reply only if the model did nothing else. */
function responses(items) {
  const turns = [];
  for (const [index, { type = 'message', role, call_id }] of items.entries()) {
    if (role === 'user' && turns.at(-1) === 'user' && items[index - 1].type?.endsWith('_call')) turns.push('reply');
    if (type === 'message' && role) turns.push(...turnsOf(role, {}));
    else if (type.endsWith('_call_output')) turns.push('result');
    else if (type.endsWith('_call') && call_id) {
      if (turns.at(-1) === 'reply' || turns.at(-1) === 'call') turns.pop();
      turns.push('call');
    }
  }
  return turns;
}

export const TURNS = {
  'openai-chat': chat,
  'openai-responses': responses,
  anthropic: byParts('content', ({ type }) => type === 'tool_use', ({ type }) => type === 'tool_result'),
  gemini: byParts('parts', (part) => part.functionCall, (part) => part.functionResponse),
  'ai-sdk': byParts('content', (part) => part.type === 'tool-call' && !part.providerExecuted, ({ type }) => type === 'tool-result'),
};

const afterSystem = (turns) => turns.slice(Math.max(0, turns.findIndex((turn) => turn !== 'system')));

function* takingTurns(turns, isUsers, kind) {
  const stray = turns.findIndex((turn, index) => turn === 'system' || isUsers(turn) !== (index % 2 === 0));
  if (stray >= 0) yield `alternation: ${turns.slice(Math.max(0, stray - 2), stray + 1).join(', ')} is out of turn for ${kind}`;
}

/** Every message counts, and the results of one step are one turn of the user's. */
function* gemma(turns) {
  const joined = afterSystem(turns).filter((turn, index, all) => turn !== 'result' || all[index - 1] !== 'result');
  yield* takingTurns(joined, (turn) => turn === 'user' || turn === 'result', "Gemma's template");
}

/** Calls and results are not counted, and only the model may follow a result. */
function* mistral(turns) {
  const counted = afterSystem(turns).filter((turn) => turn !== 'call' && turn !== 'result');
  yield* takingTurns(counted, (turn) => turn === 'user', "Mistral's template");
  if (turns.some((turn, index) => turn === 'user' && turns[index - 1] === 'result')) yield 'alternation: a user message follows a result';
}

export const TEMPLATES = { gemma, mistral };
