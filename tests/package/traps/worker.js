import { createCompactor } from 'context-compactor';

const options = { format: 'openai-chat', maxTokens: 4000 };
const hello = [{ role: 'user', content: 'Hello.' }];

export default {
  async fetch() {
    const compactors = [createCompactor(options), createCompactor(options)];
    compactors.forEach((compactor, index) => compactor.remember(`This is desk ${index}.`));
    const code = await compactors[0].compact([{ role: 'user', content: 'tulip '.repeat(3e6) }]).catch((error) => error.code);
    const results = await Promise.all(compactors.map((compactor) => compactor.compact(hello)));
    return Response.json({ code, facts: results.map(({ report }) => report.record.facts) });
  },
};
