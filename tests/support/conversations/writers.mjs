// How each format spells a conversation's events. Every function returns a list of messages.
//
// A step is { id, text?, reasoning?, server?, opaque?, calls }, and a call is { id, name, input, result?, image?, approval? }.
// A call without `result` is unanswered. `approval` is 'requested' or 'granted'.
import { isClaude, isDeepSeek } from '../validity/models.mjs';

const when = (condition, ...items) => (condition ? items : []);
const text = (value) => ({ type: 'text', text: value });
const dataUrl = (image) => `data:image/png;base64,${image}`;
const asText = (result) => (typeof result === 'string' ? result : JSON.stringify(result));
const answered = (calls) => calls.filter((call) => call.result !== undefined);
const withContent = (role, content) => when(content.length > 0, { role, content });
const SCHEMA = { type: 'object', properties: { path: { type: 'string' } } };

export const signatureOf = (step) => `c2lnbmVk${step.id}`;

const openaiChat = {
  system: (content) => [{ role: 'system', content }],
  user: (said, image) => [{ role: 'user', content: image ? [text(said), { type: 'image_url', image_url: { url: dataUrl(image) } }] : said }],
  results: (calls) => calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: asText(result) })),
  reply(step, model) {
    const message = { role: 'assistant', content: step.text ?? null };
    if (isDeepSeek(model)) message.reasoning_content = step.reasoning ?? '';
    if (step.opaque) message.content = [...when(step.text, text(step.text)), { type: 'future_part', payload: step.opaque }];
    if (step.calls.length > 0) {
      message.tool_calls = step.calls.map(({ id, name, input }) => ({ id, type: 'function', function: { name, arguments: JSON.stringify(input) } }));
    }
    return [message];
  },
  tools: (names, description) => names.map((name) => ({ type: 'function', function: { name, description, parameters: SCHEMA } })),
  usage: (input, cached) => ({ prompt_tokens: input, completion_tokens: 20, prompt_tokens_details: { cached_tokens: cached } }),
};

const inputParts = (said, image) => [{ type: 'input_text', text: said }, { type: 'input_image', detail: 'auto', image_url: dataUrl(image) }];

function responsesCall({ id, name, input, approval }) {
  const call = { name, arguments: JSON.stringify(input) };
  if (approval) return { type: 'mcp_approval_request', id: `mcpr_${id}`, server_label: 'files', ...call };
  return { type: 'function_call', id: `fc_${id}`, call_id: id, ...call };
}

function responsesResult({ id, name, input, result, image, approval }) {
  if (!approval) return [{ type: 'function_call_output', call_id: id, output: image ? inputParts(asText(result), image) : asText(result) }];
  const request = { approval_request_id: `mcpr_${id}` };
  return [
    { type: 'mcp_approval_response', ...request, approve: true },
    ...when(result, { type: 'mcp_call', id: `mcp_${id}`, server_label: 'files', name, arguments: JSON.stringify(input), output: asText(result), ...request }),
  ];
}

const openaiResponses = {
  approvals: true,
  system: (content) => [{ role: 'developer', content }],
  user: (said, image) => [image ? { type: 'message', role: 'user', content: inputParts(said, image) } : { role: 'user', content: said }],
  results: (calls) => calls.flatMap(responsesResult),
  reply: (step) => [
    ...when(step.reasoning, { type: 'reasoning', id: `rs_${step.id}`, summary: [{ type: 'summary_text', text: step.reasoning }], encrypted_content: signatureOf(step) }),
    ...when(step.server, { type: 'web_search_call', id: `ws_${step.id}`, status: 'completed', action: { type: 'search', query: 'ledger' } }),
    ...when(step.opaque, { type: 'future_item', id: `fi_${step.id}`, payload: step.opaque }),
    ...when(step.text, {
      type: 'message',
      id: `msg_${step.id}`,
      role: 'assistant',
      status: 'completed',
      phase: step.calls.length > 0 ? 'commentary' : 'final_answer',
      content: [{ type: 'output_text', text: step.text, annotations: [] }],
    }),
    ...step.calls.map(responsesCall),
  ],
  tools: (names, description) => names.map((name) => ({ type: 'function', name, description, parameters: SCHEMA, strict: false })),
  usage: (input, cached) => ({ input_tokens: input, output_tokens: 20, input_tokens_details: { cached_tokens: cached } }),
};

const blocks = (said, image) => (image ? [text(said), { type: 'image', source: { type: 'base64', media_type: 'image/png', data: image } }] : said);

const anthropic = {
  system: (content) => [{ role: 'system', content }],
  user: (said, image) => [{ role: 'user', content: blocks(said, image) }],
  results: (calls) => withContent('user', calls.map(({ id, result, image }) => ({ type: 'tool_result', tool_use_id: id, content: blocks(asText(result), image) }))),
  reply: (step) =>
    withContent('assistant', [
      ...when(step.reasoning, { type: 'thinking', thinking: step.reasoning, signature: signatureOf(step) }),
      ...when(
        step.server,
        { type: 'server_tool_use', id: `srvtoolu_${step.id}`, name: 'web_search', input: { query: 'ledger' } },
        {
          type: 'web_search_tool_result',
          tool_use_id: `srvtoolu_${step.id}`,
          content: [{ type: 'web_search_result', title: 'Ledger', url: 'https://example.com/ledger', encrypted_content: step.server }],
        },
      ),
      ...when(step.opaque, { type: 'future_block', payload: step.opaque }),
      ...when(step.text, text(step.text)),
      ...step.calls.map(({ id, name, input }) => ({ type: 'tool_use', id, name, input })),
    ]),
  tools: (names, description) => names.map((name) => ({ name, description, input_schema: SCHEMA })),
  usage: (input, cached) => ({ input_tokens: input - cached, cache_read_input_tokens: cached, cache_creation_input_tokens: 0, output_tokens: 20 }),
};

const inlineData = (image) => ({ inlineData: { mimeType: 'image/png', data: image } });

function functionResponse({ id, name, result, image }) {
  const response = typeof result === 'string' ? { output: result } : result;
  return { functionResponse: { id, name, response, ...(image && { parts: [inlineData(image)] }) } };
}

const gemini = {
  user: (said, image) => [{ role: 'user', parts: [{ text: said }, ...when(image, inlineData(image))] }],
  results: (calls) => when(calls.length > 0, { role: 'user', parts: calls.map(functionResponse) }),
  reply: (step) => [
    {
      role: 'model',
      parts: [
        ...when(step.reasoning, { text: step.reasoning, thought: true }),
        ...when(step.server, { executableCode: { language: 'PYTHON', code: 'print(1)' } }, { codeExecutionResult: { outcome: 'OUTCOME_OK', output: '1' } }),
        ...when(step.opaque, { futurePart: { payload: step.opaque } }),
        ...when(step.text, { text: step.text }),
        ...step.calls.map(({ id, name, input }, index) => ({ functionCall: { id, name, args: input }, ...(index === 0 && { thoughtSignature: signatureOf(step) }) })),
      ],
    },
  ],
  tools: (names, description) => [{ functionDeclarations: names.map((name) => ({ name, description, parametersJsonSchema: SCHEMA })) }],
  usage: (input, cached) => ({ promptTokenCount: input, cachedContentTokenCount: cached, candidatesTokenCount: 20 }),
};

const sealed = (step, model) =>
  isClaude(model) ? { anthropic: { signature: signatureOf(step) } } : { openai: { reasoningEncryptedContent: signatureOf(step) } };
const search = (step) => ({ toolCallId: `srv_${step.id}`, toolName: 'web_search' });

function toolOutput({ result, image }) {
  if (image) return { type: 'content', value: [text(asText(result)), { type: 'image-data', mediaType: 'image/png', data: image }] };
  return { type: typeof result === 'string' ? 'text' : 'json', value: result };
}

const aiSdk = {
  approvals: true,
  system: (content) => [{ role: 'system', content }],
  user: (said, image) => [{ role: 'user', content: image ? [text(said), { type: 'image', image, mediaType: 'image/png' }] : said }],
  results: (calls) => [
    ...withContent('tool', calls.flatMap(({ id, approval }) => when(approval, { type: 'tool-approval-response', approvalId: `ap_${id}`, approved: true }))),
    ...withContent('tool', answered(calls).map((call) => ({ type: 'tool-result', toolCallId: call.id, toolName: call.name, output: toolOutput(call) }))),
  ],
  reply: (step, model) =>
    withContent('assistant', [
      ...when(step.reasoning, { type: 'reasoning', text: step.reasoning, providerOptions: sealed(step, model) }),
      ...when(
        step.server,
        { type: 'tool-call', ...search(step), input: { query: 'ledger' }, providerExecuted: true },
        { type: 'tool-result', ...search(step), output: { type: 'json', value: [{ encryptedContent: step.server }] } },
      ),
      ...when(step.opaque, { type: 'custom', kind: 'future.part', providerOptions: { future: { payload: step.opaque } } }),
      ...when(step.text, text(step.text)),
      ...step.calls.flatMap(({ id, name, input, approval }) => [
        { type: 'tool-call', toolCallId: id, toolName: name, input },
        ...when(approval, { type: 'tool-approval-request', approvalId: `ap_${id}`, toolCallId: id }),
      ]),
    ]),
  tools: (names, description) => Object.fromEntries(names.map((name) => [name, { description, inputSchema: SCHEMA }])),
  usage: (input, cached) => ({ inputTokens: input, outputTokens: 20, inputTokenDetails: { cacheReadTokens: cached, cacheWriteTokens: 0 } }),
};

function toolPart({ id, name, input, result, approval }) {
  const waiting = { requested: 'approval-requested', granted: 'approval-responded' }[approval] ?? 'input-available';
  return {
    type: `tool-${name}`,
    toolCallId: id,
    input,
    ...(result === undefined ? { state: waiting } : { state: 'output-available', output: result }),
    ...(approval && { approval: { id: `ap_${id}`, ...(approval === 'granted' && { approved: true }) } }),
  };
}

const aiSdkUi = {
  ...aiSdk,
  system: (said, id) => [{ id: `s_${id}`, role: 'system', parts: [text(said)] }],
  user: (said, image, id) => [{ id: `u_${id}`, role: 'user', parts: [text(said), ...when(image, { type: 'file', mediaType: 'image/png', url: dataUrl(image) })] }],
  results: () => [],
  reply: (step, model) => [
    {
      id: `a_${step.id}`,
      role: 'assistant',
      parts: [
        { type: 'step-start' },
        ...when(step.reasoning, { type: 'reasoning', text: step.reasoning, providerMetadata: sealed(step, model) }),
        ...when(step.server, { type: 'dynamic-tool', ...search(step), state: 'output-available', input: { query: 'ledger' }, output: [{ encryptedContent: step.server }], providerExecuted: true }),
        ...when(step.opaque, { type: 'custom', kind: 'future.part', providerMetadata: { future: { payload: step.opaque } } }, { type: 'data-progress', data: { done: 1 } }),
        ...when(step.text, text(step.text)),
        ...step.calls.map(toolPart),
      ],
    },
  ],
};

export const WRITERS = { 'openai-chat': openaiChat, 'openai-responses': openaiResponses, anthropic, gemini, 'ai-sdk': aiSdk, 'ai-sdk-ui': aiSdkUi };
