// Histories whose time could grow faster than their size. Each makes its input, and gives the work to time.
import { createCompactor } from 'context-compactor';
import { Conversation } from '../../tests/support/conversations.mjs';

/** With room for everything, so that nothing is cut short. */
const roomy = ({ format, model }) => createCompactor({ format, model: { name: model, contextWindow: 1e7 }, maxTokens: 5e6, threshold: 5e6 });

function talk(chat) {
  for (let turn = 0; turn < 12; turn++) {
    chat.answer(chat.text(40));
    chat.user();
  }
  return chat.history;
}

function fedBackFacts(count) {
  const chat = new Conversation('openai-chat');
  const [task, ...later] = (chat.user(), talk(chat));
  return async () => {
    const compactor = roomy(chat);
    for (let nth = 0; nth < count; nth++) compactor.remember(`Shelf ${nth} is full.`);
    const noted = await compactor.compact([task]);
    const recorded = await compactor.compact([...noted.messages, ...later], { force: true });
    await compactor.compact([...recorded.messages, ...later], { force: true });
    await roomy(chat).compact([...noted.messages, ...later], { force: true });
  };
}

const parallelCalls = (answered) => (count) => {
  const chat = new Conversation('anthropic');
  chat.user();
  const calls = Array.from({ length: count }, () => chat.call({ size: 1 }));
  chat.events.push({ messages: [...chat.writer.reply({ id: 1, calls }, chat.model), ...chat.writer.results(answered(calls))] });
  const [before, after] = [chat.history, talk(chat)];
  return async () => {
    const compactor = roomy(chat);
    await compactor.compact(before);
    await compactor.compact(after, { force: true });
  };
};

export const SHAPES = {
  'Facts, in results that come back as the history': fedBackFacts,
  'Parallel calls': parallelCalls((calls) => calls),
  'Parallel calls, answered in reverse': parallelCalls((calls) => calls.toReversed()),
  'Parallel calls, half of them unanswered': parallelCalls((calls) => calls.filter((_, nth) => nth % 2)),
};
