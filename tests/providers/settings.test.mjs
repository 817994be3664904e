// A system message may have no text and still change the tools or the effort of every later turn.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Conversation } from '../support/conversations.mjs';
import { each } from '../support/promises/each.mjs';
import { violations } from '../support/validity.mjs';
import { compactOnce, occurrences, tokensOf, user } from './wire.mjs';

const CLAUDE = 'claude-opus-5-5';
const removal = { anthropic: { toolChanges: [{ type: 'tool_removal', toolName: 'flush' }] } };
const CHANGES = {
  'effort alone': ['anthropic', CLAUDE, { role: 'system', output_config: { effort: 'low' } }],
  'effort beside text': ['anthropic', CLAUDE, { role: 'system', content: 'Be quick.', output_config: { effort: 'low' } }],
  'a removed tool': ['ai-sdk', CLAUDE, { role: 'system', content: '', providerOptions: removal }],
  "OpenAI's effort": ['ai-sdk', 'gpt-6.1-sol', { role: 'system', content: '', providerOptions: { openai: { reasoningEffortUpdate: 'low' } } }],
  'a removed tool in a UI message': ['ai-sdk-ui', CLAUDE, { id: 's', role: 'system', parts: [{ type: 'text', text: '', providerMetadata: removal }] }],
};

each(CHANGES, 'a change of settings is sent as it is, before a compaction and after', async ([format, model, change]) => {
  const chat = new Conversation(format, { model });
  chat.user();
  chat.answer();
  chat.user();
  const opening = chat.history;
  for (let turn = 0; turn < 30; turn++) chat.step();
  for (const later of [[], chat.history.slice(opening.length)]) {
    const { messages, report } = await compactOnce({ format, model, maxTokens: 5000, cache: false }, [...opening, change, ...later]);
    assert.equal(report.compacted, later.length > 0);
    assert.equal(occurrences(messages, JSON.stringify(change)), 1);
    if (format === 'anthropic') assert.deepEqual(violations(format, messages, { model }), []);
  }
});

test('deferred tools count as one search loads them, in each place that they can stand', async () => {
  const define = (fields) => Array.from({ length: 200 }, (_, nth) => ({ name: `valve_${nth}`, description: `Turns valve ${nth}. `.repeat(10), ...fields }));
  const forms = {
    anthropic: (isDeferred) => define({ defer_loading: isDeferred }),
    'openai-responses': (isDeferred) => [{ type: 'namespace', name: 'valves', tools: define({ defer_loading: isDeferred }) }],
    'ai-sdk': (deferLoading) => Object.fromEntries(define({ inputSchema: {}, providerOptions: { anthropic: { deferLoading } } }).map(({ name, ...rest }) => [name, rest])),
  };
  for (const [format, tools] of Object.entries(forms)) {
    const count = (isDeferred) => tokensOf({ format, maxTokens: 100_000 }, [user('Turn one.')], { tools: tools(isDeferred) });
    assert.ok((await count(true)) < (await count(false)) / 10, format);
  }
});
