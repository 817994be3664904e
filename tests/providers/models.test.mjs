import assert from 'node:assert/strict';
import { test } from 'node:test';
import { getBuiltinModels } from '@earendil-works/pi-ai/providers/all';
import { createCompactor, isContextOverflow } from 'context-compactor';
import { each } from '../support/promises/each.mjs';
import { compactOnce, logOf, user } from './wire.mjs';

const MAKERS = /claude|gpt|\bo\d|gemini|gemma|grok|stral|deepseek|kimi|qwen|glm/i;
const PROVIDERS = ['openai', 'anthropic', 'google', 'xai', 'mistral', 'deepseek', 'moonshotai', 'qwen-token-plan', 'zai', 'groq', 'cloudflare-workers-ai'];
const HOSTS = ['amazon-bedrock', 'google-vertex', 'azure', 'openrouter'];

const ceilingOf = async (model, options) => (await compactOnce({ format: 'openai-chat', model, ...options }, [user('Hello')])).report.maxTokens;

each([...PROVIDERS, ...HOSTS], "nine in ten of a provider's models need no maxTokens, and fit its window", async (provider) => {
  const models = getBuiltinModels(provider).filter(({ id }) => PROVIDERS.includes(provider) || MAKERS.test(id));
  const missed = [];
  for (const { id, contextWindow } of models) {
    // The list gives the size at which OpenAI's prices rise as the window.
    const window = contextWindow === 272_000 ? 1_050_000 : contextWindow;
    const ceiling = await ceilingOf(id).catch(() => 0);
    if (ceiling < window / 4 || ceiling > window) missed.push(id);
  }
  assert.ok(models.length > 0 && missed.length <= models.length / 10, `${missed}`);
});

each(['llama3.3:70b', 'gpt-oss:20b', 'ollama/qwen3-coder', 'gemma-3-27b-it-Q4_K_M.gguf'], 'the error for a local model says what to pass', (model) => {
  assert.throws(() => createCompactor({ format: 'openai-chat', model }), { code: 'invalid_options', message: /own server.*contextWindow/ });
});

test("a caller may allow an open model more than is listed, but not a maker's own", async () => {
  assert.equal(await ceilingOf('qwen3-32b', { maxTokens: 120_000 }), 120_000);
  assert.equal(await ceilingOf('claude-haiku-4-5', { maxTokens: 500_000 }), 200_000);
});

async function billedAMillion(options, usageOf) {
  const compactor = createCompactor({ format: 'openai-chat', ...options });
  const { tokens } = (await compactor.compact([user(logOf('north', 300))])).report;
  compactor.observe(usageOf(tokens));
  return Number(((compactor.metrics().cost.input / tokens) * 1e6).toFixed(2));
}

test("a region, a batch and a longer cache lifetime each have their own price", async () => {
  const plain = (tokens) => ({ prompt_tokens: tokens, prompt_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 } });
  const prices = [];
  for (const model of ['claude-opus-4-6', 'jp.anthropic.claude-opus-4-6-v1', 'anthropic/claude-opus-4.6:batch']) prices.push(await billedAMillion({ model }, plain));
  assert.deepEqual(prices, [5, 5.5, 2.5]);
  const details = (tokens) => ({ cached_tokens: 0, cache_write_tokens: tokens, cache_write_tokens_details: { ttl_12h_tokens: tokens } });
  assert.equal(await billedAMillion({ model: 'gpt-6-astra' }, (tokens) => ({ input_tokens: tokens, input_tokens_details: details(tokens) })), 25);
});

// Synthetic wordings, each built as some host's is.
const OVERFLOWS = [
  'Input validation error: inputs tokens + max_new_tokens must be <= 8192',
  'The prompt is too long for this endpoint',
  'The decoder prompt is longer than the maximum model length of 8192',
  'ContextWindowExceededError',
  'Your input length of 9000 is over the maximum of 8192',
  'Too many images in the request',
  Object.assign(new Error('Could not read the request'), { status: 413 }),
];
const OTHERS = [
  'Your quota of input tokens per day is exceeded',
  'The maximum of max_tokens is 8192',
  Object.assign(new Error('The input token count exceeds what your plan allows'), { status: 429 }),
];

test('an overflow is known by what it says, whatever the wording', () => {
  assert.deepEqual(OVERFLOWS.filter((error) => !isContextOverflow(error)), []);
  assert.deepEqual(OTHERS.filter(isContextOverflow), []);
});
