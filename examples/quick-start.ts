import { createCompactor } from 'context-compactor';

const compactor = createCompactor({ format: 'openai-chat', model: 'gpt-5.4-mini', maxTokens: 4_000 });
const history = [{ role: 'user', content: 'Audit the logs. Never restart a server.' }];

for (let turn = 1; turn <= 40; turn++) {
  const { messages, report } = await compactor.compact(history);
  if (report.compacted) console.log(`Turn ${turn} sends ${messages.length} of ${history.length} messages. ${report.reason}`);
  // Send `messages` to your model here, and append its reply to `history`.
  history.push({ role: 'assistant', content: `Log ${turn}: ${'nothing unusual so far. '.repeat(30)}` });
  history.push({ role: 'user', content: 'Next.' });
}
