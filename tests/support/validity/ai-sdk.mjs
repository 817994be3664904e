import { breakpoint, isBlank, listOf, markerBudget, partsOf, unanswered } from './common.mjs';
import { isClaude, refusesPrefill } from './models.mjs';

const PARTS = {
  system: ['text'],
  user: ['text', 'image', 'file'],
  assistant: ['text', 'file', 'reasoning', 'reasoning-file', 'custom', 'tool-call', 'tool-result', 'tool-approval-request'],
  tool: ['tool-result', 'tool-approval-response'],
};
const isText = ({ value }) => typeof value === 'string';
const isJson = ({ value }) => value !== undefined;
const OUTPUTS = {
  text: isText,
  'error-text': isText,
  json: isJson,
  'error-json': isJson,
  content: ({ value }) => Array.isArray(value),
  'execution-denied': () => true,
};

const markerOn = (holder) => holder?.providerOptions?.anthropic?.cacheControl ?? holder?.providerOptions?.anthropic?.cache_control;

/** Bedrock's provider reads these alone, under the same limits. */
function cachePointOn(holder) {
  const point = holder?.providerOptions?.bedrock?.cachePoint;
  return point && { ...point, type: point.type === 'default' ? 'ephemeral' : 'wrong' };
}

function* shape({ role, content }, at, model) {
  if (!PARTS[role]) return yield `bad_role: ${role} in ${at}`;
  if (partsOf(content).length === 0) yield `empty_content: ${at}`;
  if (role === 'system' && typeof content !== 'string') yield `misplaced_part: the system content in ${at} is not a string`;
  for (const part of partsOf(content)) {
    if (!PARTS[role].includes(part.type)) yield `misplaced_part: ${part.type} in ${at}`;
    if (part.type === 'tool-result' && !OUTPUTS[part.output?.type]?.(part.output)) yield `bad_output: ${at}`;
    if (part.type === 'text' && role === 'user' && isClaude(model) && isBlank(part.text)) yield `empty_text: ${at}`;
    if (markerOn(part) && (part.type === 'reasoning' || (part.type === 'text' && isBlank(part.text)))) yield `unmarkable: ${part.type} in ${at}`;
    yield* breakpoint(part.providerOptions?.openai?.promptCacheBreakpoint, role !== 'assistant', model, at);
  }
}

function* pairing(messages, { allowPending }) {
  const [names, open, approvals] = [new Map(), new Set(), new Map()];
  for (const [index, { role, content }] of messages.entries()) {
    const at = `message ${index}`;
    if (role === 'user' || role === 'system') yield* unanswered(open, at);
    for (const { type, toolCallId: id, toolName, approvalId, providerExecuted } of listOf(content)) {
      if (type === 'tool-call') {
        if (open.has(id)) yield `duplicate_call: ${id} in ${at}`;
        names.set(id, toolName);
        if (!providerExecuted) open.add(id);
      } else if (type === 'tool-result') {
        if (!names.has(id) || names.get(id) !== toolName) yield `orphan_result: ${id} in ${at}`;
        names.delete(id);
        open.delete(id);
      } else if (type === 'tool-approval-request') {
        if (!names.has(id)) yield `orphan_approval: the request ${approvalId} in ${at} has no call`;
        approvals.set(approvalId, id);
      } else if (type === 'tool-approval-response') {
        if (!approvals.has(approvalId)) yield `orphan_approval: the response ${approvalId} in ${at} has no request`;
        // The SDK runs an approved call itself, but only from the final message.
        if (index === messages.length - 1) open.delete(approvals.get(approvalId));
      }
    }
  }
  if (!allowPending) yield* unanswered(open, 'the end');
}

export function* aiSdk(messages, request) {
  const { model, system, tools, allowPending } = request;
  for (const [index, message] of messages.entries()) yield* shape(message, `message ${index}`, model);
  yield* pairing(messages, request);
  if (messages.at(-1)?.role === 'assistant' && refusesPrefill(model) && !allowPending) yield 'prefill: the last message is from the assistant';
  // A message's marker lands on its last part, so the two together are one.
  for (const on of [markerOn, cachePointOn]) {
    const inMessages = messages.flatMap((message) =>
      partsOf(message.content).map((part, index, all) => on(part) ?? (index === all.length - 1 ? on(message) : undefined)),
    );
    yield* markerBudget([...[...Object.values(tools ?? {}), system].flat().map(on), ...inMessages]);
  }
}

const isToolPart = ({ type }) => type.startsWith('tool-') || type === 'dynamic-tool';
const isSent = ({ type }) => ['text', 'reasoning', 'reasoning-file', 'file', 'custom'].includes(type);
const plain = (part) => ({ ...part, providerOptions: part.providerMetadata });

function addTool(part, said, answers) {
  const { toolCallId, state, approval, providerExecuted } = part;
  // The SDK copies the call's metadata to its result, so one marker here counts twice.
  const call = { toolCallId, toolName: part.toolName ?? part.type, providerExecuted, providerOptions: part.callProviderMetadata };
  said.push({ ...call, type: 'tool-call' });
  if (approval) said.push({ type: 'tool-approval-request', toolCallId, approvalId: approval.id });
  if (approval?.approved != null) answers.push({ type: 'tool-approval-response', approvalId: approval.id });
  const denied = state === 'output-denied' || approval?.approved === false;
  if (!denied && !state.startsWith('output-')) return;
  const output = state === 'output-error' ? { type: 'error-text', value: part.errorText } : { type: 'json', value: part.output ?? null };
  (providerExecuted ? said : answers).push({ ...call, type: 'tool-result', output });
}

/** The model messages that one UI message stands for. `superseded`: a later user message ends its open approvals. */
function lowered({ role, parts }, superseded) {
  if (role === 'system') return [{ role, content: parts.map((part) => part.text).join(''), providerOptions: parts.at(-1)?.providerMetadata }];
  if (role !== 'assistant') return [{ role, content: parts.filter(isSent).map(plain) }];
  const messages = [];
  let [said, answers] = [[], []];
  for (const part of [...parts, { type: 'step-start' }]) {
    if (part.type === 'step-start' || part.type === 'steering-message') {
      if (said.length > 0) messages.push({ role, content: said });
      if (answers.length > 0) messages.push({ role: 'tool', content: answers });
      if (part.parts) messages.push({ role: 'user', content: part.parts.map(plain) });
      [said, answers] = [[], []];
    } else if (isSent(part)) said.push(plain(part));
    else if (isToolPart(part) && part.state !== 'input-streaming' && !(superseded && part.state === 'approval-requested')) addTool(part, said, answers);
  }
  return messages;
}

export function modelMessagesOf(messages) {
  const lastTyped = messages.findLastIndex(({ role }) => role === 'user');
  return messages.flatMap((message, index) => lowered(message, index < lastTyped));
}

export function* aiSdkUi(messages, request) {
  const ids = new Set();
  for (const [index, { id, parts }] of messages.entries()) {
    if (typeof id !== 'string' || ids.has(id)) yield `bad_id: message ${index} has no id of its own`;
    if (listOf(parts).length === 0) return yield `empty_content: message ${index}`;
    ids.add(id);
  }
  yield* aiSdk(modelMessagesOf(messages), request);
}
