// The traps here are real: the module runs out of memory or stack.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCompactor } from 'context-compactor';
import { each } from './support/promises/each.mjs';
import { withWasmLimit } from './support/in-child.mjs';

each(['one large block', 'many small blocks'], 'running out of memory fails one call, and every state survives', (shape) =>
  withWasmLimit(12, async (shape) => {
    const chat = (length) => Array.from({ length }, (_, at) => ({ role: at % 2 ? 'assistant' : 'user', content: `Bed ${at} gets tulips. `.repeat(12) }));
    const tooMuch = shape === 'one large block' ? [{ role: 'user', content: 'tulip '.repeat(3e6) }] : chat(100_001);
    const compactors = [];
    for (const name of ['Ada', 'Bo', 'Cy']) {
      const compactor = createCompactor({ format: 'openai-chat', policy: 'structured', maxTokens: 3000, summarize: () => `Goal: ${name} plants tulips in every bed.` });
      compactor.remember(`${name} owns the garden.`);
      const { messages, report } = await compactor.compact(chat(61), { now: 0 });
      assert.match(report.record.summary, /plants tulips/);
      compactors.push({ compactor, messages });
    }
    for (let round = 0; round < 6; round++) {
      const states = compactors.map(({ compactor }) => compactor.state);
      await assert.rejects(compactors[round % 3].compactor.compact(tooMuch), { name: 'CompactorError', code: 'internal', message: /memory/ });
      assert.deepEqual(compactors.map(({ compactor }) => compactor.state), states);
      for (const { compactor, messages } of compactors) assert.deepEqual((await compactor.compact(chat(61), { now: 0 })).messages, messages);
    }
  }, shape),
);

test('a call that waits for its summary while another traps still compacts as it was asked to', () =>
  withWasmLimit(12, async () => {
    const history = Array.from({ length: 41 }, (_, at) => ({ role: at % 2 ? 'assistant' : 'user', content: `Bed ${at} gets tulips. `.repeat(12) }));
    const options = { format: 'openai-chat', policy: 'structured', maxTokens: 50_000 };
    const traps = [];
    async function summarize() {
      if (!traps.length) traps.push(await createCompactor(options).compact([{ role: 'user', content: 'tulip '.repeat(3e6) }]).catch(({ code }) => code));
      return 'Goal: every bed gets tulips.';
    }
    const { report } = await createCompactor({ ...options, summarize }).compact(history, { force: true });
    assert.deepEqual([traps, report.cause], [['internal'], 'forced']);
    assert.match(report.record.summary, /every bed/);
  }));

test("a trap inside a tokenizer's own use of a compactor spares the call around it", () =>
  withWasmLimit(12, async () => {
    const options = { format: 'openai-chat', maxTokens: 4000 };
    const inner = createCompactor(options);
    function count(text) {
      if (text === 'Hello.') assert.throws(() => inner.remember('tulip '.repeat(3e6)), { code: 'internal' });
      return 100;
    }
    const outer = createCompactor({ ...options, tokenizer: { count } });
    const { report } = await outer.compact([{ role: 'user', content: 'Hello.' }]);
    assert.deepEqual([report.warnings.filter((warning) => /tokenizer/.test(warning)), outer.metrics().requests, inner.metrics().requests], [[], 1, 0]);
  }));

test('running out of stack, at any point of a call, loses no fact', () => {
  const compactor = createCompactor({ format: 'anthropic', maxTokens: 4000 });
  compactor.remember('The gate code changed.');
  const input = Array.from({ length: 100 }).reduce((inner) => ({ inner }), 'leaf');
  const history = [{ role: 'user', content: 'Go.' }, { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'dig', input }] }];
  const before = compactor.state;
  const codes = new Set();
  // Tries at the very end of the stack, and then with one more frame to spare each time.
  (function descend() {
    try {
      descend();
    } catch {
      try {
        compactor.sort(history);
      } catch (error) {
        codes.add(error.code);
        throw error;
      }
    }
  })();
  assert.ok(codes.has('internal'));
  assert.deepEqual(compactor.state, before);
});
