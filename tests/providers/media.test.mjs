import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { deflateSync } from 'node:zlib';
import { convertToModelMessages, tool } from 'ai';
import { createCompactor } from 'context-compactor';
import { z } from 'zod';
import { Conversation } from '../support/conversations.mjs';
import { png } from '../support/conversations/content.mjs';
import { each, eachFormat } from '../support/promises/each.mjs';
import { violations } from '../support/validity.mjs';
import { compactOnce, logOf, occurrences, tokensOf, user } from './wire.mjs';

const CLAUDE = 'claude-sonnet-4-6';
const picture = (url) => user([{ type: 'image_url', image_url: { url } }]);

const BILLED = { 'gpt-4o': 765, 'gpt-4o-mini': 25_501, 'gpt-5': 630, 'o3': 675, 'gpt-4.1-mini': 1659, 'gpt-4.1-nano': 2520, 'o4-mini': 1762, 'gpt-5.4': 1229 };

each(Object.keys(BILLED), "an image of 1024 pixels square counts by the model's own formula", async (model) => {
  const tokens = await tokensOf({ format: 'openai-chat', model }, [picture(`data:image/png;base64,${png(1024, 1024)}`)]);
  assert.ok(tokens >= BILLED[model] && tokens < BILLED[model] * 1.12 + 20, `${tokens}`);
});

eachFormat('Claude never gets more large images than it takes', async (format) => {
  const chat = new Conversation(format, { model: CLAUDE });
  const compactor = createCompactor({ format, model: CLAUDE });
  for (let turn = 0; turn < 45; turn++) {
    chat.user(chat.text(), { image: png(100, 2400 + turn) });
    assert.deepEqual(violations(format, (await compactor.compact(chat.history)).messages, { model: CLAUDE }), []);
    chat.answer();
  }
});

const PAGE_TREE = '<</Type/Pages/Count 40/Kids[3 0 R]>>';
const packed = Buffer.concat([Buffer.from('<</Type/ObjStm/Filter/FlateDecode>>stream\n'), deflateSync(PAGE_TREE), Buffer.from('\nendstream')]);
const PDFS = {
  'listed at the start': [PAGE_TREE, randomBytes(200_000)],
  'listed in the middle': [randomBytes(100_000), PAGE_TREE, randomBytes(100_000)],
  'compressed, near the end': [randomBytes(200_000), packed, randomBytes(5000)],
  'declared by a large linearized file': ['<</Linearized 1/N 40/T 9>>', randomBytes(5_000_000)],
};

each(PDFS, 'a PDF counts by its pages', async (pieces) => {
  const data = Buffer.concat(['%PDF-1.7\n', ...pieces].map((piece) => Buffer.from(piece))).toString('base64');
  const document = { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data } };
  const tokens = await tokensOf({ format: 'anthropic', model: CLAUDE }, [user([document])]);
  assert.ok(tokens >= 40 * 3000 && tokens < 40 * 3400, `${tokens}`);
});

test('a URL that is signed afresh is the same image, and another id is another', async () => {
  async function keepsFact(first, second) {
    const compactor = createCompactor({ format: 'openai-chat', model: 'gpt-5.4' });
    const historyWith = (query) => [picture(`https://files.example/chart?${query}`), { role: 'assistant', content: 'A chart.' }, user('And?')];
    await compactor.compact(historyWith(first));
    compactor.remember('The chart is in litres');
    await compactor.compact([...historyWith(first), { role: 'assistant', content: 'It rises.' }, user('Why?')]);
    const { messages } = await compactor.compact([...historyWith(second), { role: 'assistant', content: 'It rises.' }, user('Why?')]);
    return occurrences(messages, 'in litres') > 0;
  }
  assert.deepEqual([await keepsFact('id=1&se=1&sig=a', 'id=1&se=2&sig=b'), await keepsFact('id=1&sig=a', 'id=2&sig=a')], [true, false]);
});

const BLANK = ' \t\n'.repeat(20_000);
const WHITE_SPACE = {
  'a part of a Chat result': ['openai-chat', [{ role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'get', arguments: '{}' } }] }, { role: 'tool', tool_call_id: 'a', content: [{ type: 'text', text: BLANK }] }]],
  "a shell's output": ['openai-responses', [{ type: 'shell_call', call_id: 'a', action: {} }, { type: 'shell_call_output', call_id: 'a', output: [{ stdout: BLANK, stderr: '' }] }]],
  'a user message': ['openai-chat', [{ role: 'assistant', content: 'Yes?' }, user(BLANK)]],
};

each(WHITE_SPACE, 'white space is counted, and shortened to fit', async ([format, later]) => {
  const { messages } = await compactOnce({ format, maxTokens: 2000 }, [user('Get it.'), ...later]);
  assert.ok(JSON.stringify(messages).length < BLANK.length / 2);
});

/** What the model gets from a UI tool part with this output, through the tool's own code. */
async function seenByModel(output, toModelOutput, options) {
  const part = { type: 'tool-inspect', toolCallId: 'a', state: 'output-available', input: {}, output };
  const history = [{ id: 'u', role: 'user', parts: [{ type: 'text', text: 'Inspect it.' }] }, { id: 'r', role: 'assistant', parts: [part] }];
  const { messages, report } = await compactOnce({ format: 'ai-sdk-ui', model: CLAUDE, ...options }, history);
  const converted = await convertToModelMessages(messages, { tools: { inspect: tool({ inputSchema: z.object({}), toModelOutput }) } });
  return { ...converted.at(-1).content[0].output, tokens: report.tokens };
}

const SHOT = png(1400, 900, 300_000);
const asImage = (data) => ({ type: 'content', value: [{ type: 'file', mediaType: 'image/png', data: { type: 'data', data } }] });
const SCREENSHOTS = {
  'under a key of its own': [{ title: 'Home', screenshot: SHOT }, ({ output }) => asImage(output.screenshot)],
  'as MCP content': [{ content: [{ type: 'image', mimeType: 'image/png', data: SHOT }] }, ({ output }) => asImage(output.content[0].data)],
  'as the whole output': [SHOT, ({ output }) => asImage(output)],
};

each(SCREENSHOTS, 'a screenshot in a UI output counts as an image, and arrives whole', async ([output, toModelOutput]) => {
  const { value, tokens } = await seenByModel(output, toModelOutput, { maxTokens: 8000 });
  assert.ok(value[0].data.data === SHOT && tokens < 2500);
});

test('a screenshot that cannot fit is left out in words, never sent damaged', async () => {
  const { value } = await seenByModel(...SCREENSHOTS['under a key of its own'], { maxTokens: 1200 });
  assert.match(value, /left out/);
  const content = [{ type: 'text', text: 'The home page' }, { type: 'image', mimeType: 'image/png', data: SHOT }];
  const fromMcp = await seenByModel({ content }, ({ output }) => ({ type: 'content', value: output.content }), { maxTokens: 1200 });
  assert.match(fromMcp.value.map(({ text }) => text).join(), /^The home page,.*left out/);
});

const LONG = logOf('north', 4000);
const SHAPES = {
  'a list of strings': [{ file: 'a.log', rows: LONG.split('\n') }, ({ rows }) => rows.join('\n')],
  'a nested string': [{ result: { stdout: LONG, code: 0 } }, ({ result }) => result.stdout.trim()],
  'a list of objects': [LONG.split('\n').map((text) => ({ text })), (rows) => rows.map(({ text }) => text.trim()).join('\n')],
};

each(SHAPES, "a UI output that is shortened can still be read by its tool's code", async ([output, render]) => {
  const { type, value } = await seenByModel(output, (result) => ({ type: 'text', value: render(result.output) }), { maxTokens: 8000 });
  assert.equal(type, 'text');
  assert.ok(value.startsWith('north valve 0 ') && value.includes('north valve 3999 ') && value.length < 20_000);
});
