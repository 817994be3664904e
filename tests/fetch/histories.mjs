export const SUMMARY = 'Goal: answer each question on the topic in turn.';

/** A synthetic chat of `turns` exchanges that ends on a question. Chat, Responses, Anthropic and the AI SDK all take it. */
export const chat = (turns, topic = 'tea') => [
  { role: 'user', content: 'Hello' },
  ...Array.from({ length: turns }, (_, turn) => [
    { role: 'assistant', content: `Answer ${turn} on ${topic}. ${'This synthetic sentence only takes up room in the window. '.repeat(12)}` },
    { role: 'user', content: `Question ${turn + 1} on ${topic}?` },
  ]).flat(),
];

/** The instruction to summarise lists these headings, and `SUMMARY` does not. */
export const asksForSummary = ({ lastText }) => lastText.includes('Constraints:') && lastText.includes('Decisions:');
