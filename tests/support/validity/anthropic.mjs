import { isBlank, listOf, markerBudget, partsOf, unanswered } from './common.mjs';
import { needsThinkingBack, refusesPrefill, takesLateSystem } from './models.mjs';

const THINKING = new Set(['thinking', 'redacted_thinking']);
const SERVER_CALLS = new Set(['server_tool_use', 'mcp_tool_use']);
const isServerResult = (block) => block?.type?.endsWith('_tool_result') ?? false;
const withNested = (blocks) => blocks.flatMap((block) => (block.type === 'tool_result' ? [...listOf(block.content), block] : [block]));

/** The API joins neighbours that have the same role before it checks anything. */
function joined(messages) {
  const turns = [];
  for (const [index, { role, content }] of messages.entries()) {
    if (turns.at(-1)?.role === role) turns.at(-1).blocks.push(...partsOf(content));
    else turns.push({ role, blocks: [...partsOf(content)], at: `message ${index}` });
  }
  return turns;
}

function* blockRules({ role, blocks, at }) {
  for (const block of withNested(blocks)) {
    const isThinking = THINKING.has(block.type);
    if (block.type === 'text' && isBlank(block.text)) yield `empty_text: ${at}`;
    if (isThinking && block.cache_control) yield `unmarkable: ${block.type} in ${at}`;
    if (block.type === 'thinking' && !block.signature) yield `unsigned_thinking: ${at}`;
    const modelOnly = isThinking || block.type === 'tool_use';
    const userOnly = block.type === 'tool_result' || block.type === 'document';
    if ((modelOnly && role !== 'assistant') || (userOnly && role !== 'user')) yield `misplaced_part: ${block.type} in ${at}`;
    if (role === 'user' && block.type === 'text' && listOf(block.citations).length > 0) yield `misplaced_part: citations in ${at}`;
  }
}

function* order(turns, { model, allowPending }) {
  if (turns[0].role === 'assistant' && turns[0].blocks[0]?.type !== 'compaction') yield 'bad_start: the first message is from the assistant';
  if (turns.at(-1).role === 'assistant' && refusesPrefill(model) && !allowPending) yield 'prefill: the last message is from the assistant';
  for (const [index, { role, blocks, at }] of turns.entries()) {
    const signed = blocks.findIndex((block) => block.type === 'compaction' && block.signature);
    if (signed > 0 || (signed === 0 && index > 0)) yield `misplaced_compaction: the signed block in ${at} is not first`;
    if (role !== 'system') continue;
    const [before, after] = [turns[index - 1], turns[index + 1]];
    if (!takesLateSystem(model)) yield `system_position: ${model} takes no system message (${at})`;
    if (before?.role !== 'user' && !isServerResult(before?.blocks.at(-1))) yield `system_position: ${at} does not follow a user turn`;
    if (after && after.role !== 'assistant') yield `system_position: ${at} is not followed by an assistant turn`;
  }
}

function* pairing(turns, { allowPending }) {
  const [seen, open, running, onServer] = [new Set(), new Set(), new Set(), new Set()];
  for (const { role, blocks, at } of turns) {
    if (role !== 'user') yield* unanswered(open, at);
    let pastResults = false;
    for (const block of blocks) {
      const id = block.tool_use_id;
      if (block.type === 'tool_use' || SERVER_CALLS.has(block.type)) {
        if (seen.has(block.id)) yield `duplicate_call: ${block.id} in ${at}`;
        seen.add(block.id);
        (block.type === 'tool_use' ? open : onServer).add(block.id);
      } else if (isServerResult(block)) {
        if (!onServer.delete(id)) yield `orphan_result: ${id} in ${at}`;
      } else if (block.type === 'tool_result') {
        if (pastResults) yield `text_before_result: ${at}`;
        if (!open.delete(id) && !running.delete(id)) yield `orphan_result: ${id} in ${at}`;
        if (block.status === 'running') running.add(id);
      } else pastResults = true;
    }
    if (role !== 'user') continue;
    if (pastResults) yield* unanswered(onServer, `the text in ${at}`);
    yield* unanswered(open, `the end of ${at}`);
  }
  if (!allowPending) yield* unanswered(open, 'the end');
}

/** Thinking is taken to be on if the model has ever thought. */
function* thinkingOfCalls(turns, { model, history }) {
  const thinks = ({ blocks }) => blocks.some(({ type }) => THINKING.has(type));
  if (!needsThinkingBack(model) || !(history ? joined(history) : turns).some(thinks)) return;
  for (const turn of turns) {
    if (turn.blocks.some(({ type }) => type === 'tool_use') && !thinks(turn)) yield `missing_reasoning: ${turn.at}`;
  }
}

export function* anthropic(messages, request) {
  for (const [index, { role, content, output_config }] of messages.entries()) {
    if (!['user', 'assistant', 'system'].includes(role)) yield `bad_role: ${role} in message ${index}`;
    if (partsOf(content).length === 0 && !(role === 'system' && output_config)) yield `empty_content: message ${index}`;
  }
  const turns = joined(messages);
  for (const turn of turns) yield* blockRules(turn);
  yield* order(turns, request);
  yield* pairing(turns, request);
  yield* thinkingOfCalls(turns, request);
  const markable = [...listOf(request.tools), ...listOf(request.system), ...turns.flatMap((turn) => withNested(turn.blocks))];
  yield* markerBudget(markable.map((holder) => holder.cache_control));
}
