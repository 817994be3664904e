import { Conversation } from '../support/conversations.mjs';

/** A synthetic history: a task, then `steps` reads of `size` lines each, with a new request now and then. */
export function history(format, steps, size = 60) {
  const conversation = new Conversation(format);
  conversation.user();
  for (let step = 1; step <= steps; step++) {
    conversation.step({ calls: [conversation.call({ size })] });
    if (step % 20 === 0 || step === steps) conversation.answer();
    if (step % 20 === 0 && step < steps) conversation.user();
  }
  return conversation.history;
}
