// Synthetic runs to replay.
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

export const jsonLines = (values) => `${values.map((value) => JSON.stringify(value)).join('\n')}\n`;
