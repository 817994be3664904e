import { listOf } from './common.mjs';
import { checksSignatures, refusesModelLast } from './models.mjs';

const pick = (content, key) => listOf(content?.parts).flatMap((part) => part[key] ?? []);
const isTyped = (content) => content.role !== 'model' && pick(content, 'functionResponse').length === 0;
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

function* responses(content, calls, at) {
  const answers = pick(content, 'functionResponse');
  if (answers.length > calls.length) yield `orphan_result: ${answers.length} responses to ${calls.length} calls in ${at}`;
  if (answers.length < calls.length) yield `unanswered_call: ${answers.length} responses to ${calls.length} calls in ${at}`;
  for (const { id, name, response } of answers) {
    if (!isObject(response)) yield `bad_output: the response from ${name} in ${at} is not an object`;
    const matches = (call) => call.name === name && (id === undefined || call.id === undefined || call.id === id);
    if (answers.length === calls.length && !calls.some(matches)) yield `orphan_result: ${id ?? name} in ${at}`;
  }
  // The API takes this, but the model may then answer with nothing.
  if (answers.length > 0 && pick(content, 'text').length > 0) yield `text_beside_result: ${at}`;
}

export function* gemini(contents, { model, allowPending }) {
  const currentTurn = contents.findLastIndex(isTyped);
  for (const [index, content] of contents.entries()) {
    const at = `content ${index}`;
    const before = contents[index - 1];
    if (![undefined, 'user', 'model'].includes(content.role)) yield `bad_role: ${content.role} in ${at}`;
    if (listOf(content.parts).length === 0) yield `empty_content: ${at}`;
    yield* responses(content, pick(before, 'functionCall'), at);

    const firstCall = listOf(content.parts).find((part) => part.functionCall);
    if (!firstCall) continue;
    if (content.role !== 'model') yield `misplaced_part: functionCall in ${at}`;
    if (!before || before.role === 'model') yield `call_position: ${at} does not follow a user or response turn`;
    if (index > currentTurn && checksSignatures(model) && !firstCall.thoughtSignature) yield `missing_signature: ${at}`;
  }
  if (allowPending) return;
  const last = contents.at(-1);
  if (pick(last, 'functionCall').length > 0) yield 'unanswered_call: the last content holds a call';
  if (last.role === 'model' && refusesModelLast(model)) yield 'prefill: the last content is from the model';
}
