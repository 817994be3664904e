import type Anthropic from '@anthropic-ai/sdk';
import { CompactorError, createCompactor } from 'context-compactor';
import { exactly } from './same.js';

const compactor = createCompactor({ format: 'openai-chat', maxTokens: 4000 });
createCompactor({ format: 'openai-chat', maxTokens: 4000, state: compactor.state });
createCompactor({
  format: 'openai-chat',
  maxTokens: 4000,
  toolRules: { search: 'latest' },
  background: { onSummary: (prepared) => createCompactor({ format: 'openai-chat', maxTokens: 4000, prepared }) },
});
exactly<boolean>()(compactor.forget('A fact.'));

// @ts-expect-error The format is required.
createCompactor({ maxTokens: 4000 });
// @ts-expect-error There is no such format.
createCompactor({ format: 'openai' });
// @ts-expect-error The option is misspelt.
createCompactor({ format: 'gemini', maxToken: 4000 });
// @ts-expect-error There is no such rule.
createCompactor({ format: 'gemini', maxTokens: 4000, toolRules: { search: 'kept' } });
// @ts-expect-error A history is a list.
await compactor.compact('Hello.');
// @ts-expect-error Tools come in the compactor's own format.
export const tools: Anthropic.Tool[] = compactor.tools;
// @ts-expect-error The check of exact types can fail.
exactly<string[]>()(JSON.parse('[]'));

export function codeOf(error: unknown) {
  if (error instanceof CompactorError) exactly<'invalid_options' | 'invalid_history' | 'invalid_state' | 'cannot_fit' | 'too_large' | 'internal'>()(error.code);
}
