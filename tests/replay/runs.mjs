// Synthetic runs to replay.
import assert from 'node:assert/strict';
import { Conversation } from '../support/conversations.mjs';

/** An agent that reads files, with a new message from the user now and then. */
export function syntheticRun(format, { steps = 40, model, ...step } = {}) {
  const chat = new Conversation(format, { model });
  chat.user();
  for (let index = 1; index <= steps; index++) {
    chat.step({ calls: Array.from({ length: index % 9 === 0 ? 3 : 1 }, () => chat.call({ size: 40 })), ...step });
    if (index % 15 === 0) {
      chat.answer();
      chat.user();
    }
  }
  chat.answer();
  return { format, model: chat.model, messages: chat.history };
}

/** Requests of 10,000 tokens, 12,000 and so on, at these minutes. */
export function billed(model, minutes, usage = {}) {
  const chat = new Conversation('anthropic', { model });
  chat.user();
  minutes.forEach(() => chat.step());
  const calls = minutes.map((minute, index) => ({ upTo: 1 + 2 * index, at: minute * 60_000, input: 10_000 + 2000 * index - (usage.cacheWrite ?? 0), ...usage }));
  return { format: 'anthropic', model, messages: chat.history, calls };
}

export const near = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-9, `${actual} is not ${expected}`);
export const jsonLines = (values) => `${values.map((value) => JSON.stringify(value)).join('\n')}\n`;
