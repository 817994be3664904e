// Synthetic small talk, in which the tests bury what is asked about later.
import { Session } from '../support/promises/session.mjs';
import { assistantChat } from './assistant-chat.mjs';

const FILLER = assistantChat(7, 80).messages;

/** Every request is checked against the promises, and against a compactor that is rebuilt from stored state. */
export function chatSession(format = 'openai-chat', options = {}) {
  const session = new Session(format, { maxTokens: 5000, task: 'Hello, I could use some advice.', twin: {}, ...options });
  session.chat.answer('Of course. What is on your mind?');
  session.exchanges = 0;
  return session;
}

export function say({ chat }, said, reply = 'I see.') {
  chat.user(said);
  const index = chat.history.length - 1;
  chat.answer(reply);
  return index;
}

/** Adds exchanges about other things, with no request between them. */
export function ramble(session, exchanges) {
  for (let nth = 0; nth < exchanges; nth++) {
    const at = 2 * (session.exchanges++ % (FILLER.length / 2));
    say(session, FILLER[at].content, FILLER[at + 1].content.slice(0, 300));
  }
  return session;
}

/** Condenses all that has been said. */
export async function condense(session) {
  ramble(session, 60).chat.user('Thanks.');
  await session.send({ force: true });
  session.chat.answer('You are welcome.');
}

/** Sends a message, and gives the result with the text of the note that it brought, if any. */
export async function ask(session, question) {
  session.chat.user(question);
  const result = await session.send();
  return { ...result, note: result.report.recalled.length > 0 ? result.report.record.reminders.at(-1) : '' };
}
