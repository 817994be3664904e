// Puts a transcript of any format into plain OpenAI Chat messages, which every contender can take.
// Reasoning and media are left out.

/**
 * @typedef {{ id: string, type: 'function', function: { name: string, arguments: string } }} ToolCall
 * @typedef {{ role: string, content: string, name?: string, tool_calls?: ToolCall[], tool_call_id?: string, is_error?: boolean }} Message
 * @typedef {{ sent: number, at: number }} Step A request: how many messages it sent, and when.
 * @typedef {{ messages: Message[], steps: Step[], tools: string }} Run
 */

const USUAL_PAUSE_MS = 10_000;
const ROLES = { model: 'assistant', developer: 'system', function: 'tool' };

/** @returns {string} */
export function textOf(content) {
  if (content == null || typeof content === 'string') return content ?? '';
  if (Array.isArray(content)) return content.map(textOf).filter(Boolean).join('\n');
  if (typeof content.text === 'string') return content.text;
  if ('value' in content) return textOf(content.value);
  if (/image|file|media|audio|document/.test(content.type ?? '')) return '';
  const values = Object.values(content);
  return values.length === 1 && typeof values[0] === 'string' ? values[0] : JSON.stringify(content);
}

/** @returns {Message} */
function calling(id, name, input) {
  const call = { id, type: 'function', function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input ?? {}) } };
  return { role: 'assistant', content: '', tool_calls: [call] };
}

/** @returns {Message} */
const answering = (id, output, hasFailed) => ({ role: 'tool', content: textOf(output), tool_call_id: id, ...(hasFailed && { is_error: true }) });

/** A message for each piece of a part, or of an item of the Responses API. @returns {Message[]} */
function piecesOfPart(part, role) {
  const { type = '', functionCall, functionResponse } = part;
  if (functionCall) return [calling(functionCall.id, functionCall.name, functionCall.args)];
  if (functionResponse) return [answering(functionResponse.id, functionResponse.response)];
  if (type === 'tool_use') return [calling(part.id, part.name, part.input)];
  if (type === 'tool_result') return [answering(part.tool_use_id, part.content, part.is_error)];
  if (type === 'tool-call') return [calling(part.toolCallId, part.toolName, part.input)];
  if (type === 'tool-result') return [answering(part.toolCallId, part.output, part.output?.type?.startsWith('error'))];
  if (part.toolCallId) return [calling(part.toolCallId, part.toolName ?? type.slice('tool-'.length), part.input), answering(part.toolCallId, part.output ?? part.errorText)];
  if (part.call_id && type.endsWith('_output')) return [answering(part.call_id, part.output ?? part.tools)];
  if (part.call_id) return [calling(part.call_id, part.name ?? type, part.arguments ?? part.input ?? part.action)];
  return part.text && !part.thought && type !== 'reasoning' ? [{ role, content: part.text }] : [];
}

/** A UI message holds several steps, each with its results beside their calls. @returns {Message[]} */
function piecesOfParts(parts, role) {
  const [pieces, results] = [[], []];
  for (const part of parts) {
    if (part.type === 'step-start') pieces.push(...results.splice(0));
    for (const piece of piecesOfPart(part, role)) (piece.role === 'tool' ? results : pieces).push(piece);
  }
  return [...pieces, ...results];
}

/** @returns {Message[]} */
function piecesOf(message) {
  const role = ROLES[message.role] ?? message.role ?? 'user';
  if (role === 'tool' && !message.content?.[0]?.toolCallId && !message.parts) return [answering(message.tool_call_id, message.content, message.is_error)];
  const content = message.parts ?? message.content ?? [message];
  const parts = typeof content === 'string' ? [{ text: content }] : content;
  const calls = message.tool_calls ?? (message.function_call ? [{ function: message.function_call }] : []);
  return [...piecesOfParts(parts, role), ...calls.map(({ id, function: body, custom }) => calling(id, (body ?? custom).name, body?.arguments ?? custom?.input))];
}

/** Joins the pieces of a reply, and gives every call one result and an id of its own. */
class History {
  /** @type {Message[]} */
  messages = [];
  /** @type {{ recordedId: string | undefined, id: string }[]} */
  #open = [];
  /** @type {Message[]} */
  #waiting = [];
  #calls = 0;

  /** @param {Message} piece @returns {boolean} Whether it starts a reply. */
  add(piece) {
    if (piece.role === 'assistant') return this.#addToReply(piece);
    if (piece.role !== 'tool') {
      this.#waiting.push(piece);
      return false;
    }
    const index = this.#open.findIndex(({ recordedId }) => recordedId === piece.tool_call_id);
    if (index >= 0) this.messages.push({ ...piece, tool_call_id: this.#open.splice(index, 1)[0].id });
    return false;
  }

  #addToReply({ content, tool_calls: [call] = [] }) {
    const isNew = this.messages.at(-1)?.role !== 'assistant' || this.#waiting.length > 0;
    if (isNew) {
      const unanswered = this.#open.splice(0).map(({ id }) => answering(id, 'No result.'));
      this.messages.push(...unanswered, ...this.#waiting.splice(0), { role: 'assistant', content: '' });
    }
    const reply = this.messages.at(-1);
    reply.content = textOf([reply.content, content]);
    if (call) {
      const id = `call_${++this.#calls}`;
      this.#open.push({ recordedId: call.id, id });
      (reply.tool_calls ??= []).push({ ...call, id });
    }
    return isNew;
  }
}

/** @param {import('context-compactor/replay').Transcript} transcript @returns {Run} */
export function runOf({ system, tools, messages, calls = [] }) {
  const [history, steps] = [new History(), []];
  const times = new Map(calls.map(({ upTo, at }) => [upTo, at]));
  if (system) history.add({ role: 'system', content: textOf(system.parts ?? system) });
  let recordedAt;
  for (const [index, message] of messages.entries()) {
    recordedAt = times.get(index) ?? recordedAt;
    for (const piece of piecesOf(message)) {
      if (!history.add(piece) || history.messages.length === 1) continue;
      const lastAt = steps.at(-1)?.at ?? 0;
      steps.push({ sent: history.messages.length - 1, at: Math.max(lastAt, recordedAt ?? lastAt + USUAL_PAUSE_MS) });
      recordedAt = undefined;
    }
  }
  return { messages: history.messages, steps, tools: tools ? JSON.stringify(tools) : '' };
}
