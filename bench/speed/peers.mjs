// The time of a whole run under other libraries. Each gets the history in its own message type, converted
// beforehand, keeps what it has already cut, and counts tokens its default way. Summaries come back at once.
import { Janitor } from '@context-chef/core';
import { AIMessage, coerceMessageLikeToMessage, trimMessages } from '@langchain/core/messages';
import { pruneMessages } from 'ai';
import { countTokensApproximately, summarizationMiddleware } from 'langchain';
import { createCompactor } from 'context-compactor';
import { collect, median } from './figures.mjs';
import { keptTurns, optionsOf } from './measure.mjs';
import { syntheticRun } from './workload.mjs';

const TRIGGER = 100_000;
const KEEP = 25_000;
const SUMMARY = 'Decisions: keep the parser.';
const asLangChain = (run) => run.histories(run.turns - 1).map((message) => coerceMessageLikeToMessage({ ...message, content: message.content ?? '' }));

/** Each gives all of the run's messages, and the step that is applied to the list as it grows. */
const PEERS = {
  'LangChain summarizationMiddleware'(run) {
    const { beforeModel } = summarizationMiddleware({ model: { invoke: async () => new AIMessage(SUMMARY) }, trigger: { tokens: TRIGGER }, keep: { tokens: KEEP } });
    return [asLangChain(run), async (messages) => (await beforeModel({ messages }, { context: {} }))?.messages.slice(1) ?? messages];
  },
  'LangChain trimMessages': (run) => [asLangChain(run), (messages) => trimMessages(messages, { maxTokens: TRIGGER, strategy: 'last', tokenCounter: countTokensApproximately })],
  'context-chef Janitor'(run) {
    const janitor = new Janitor({ contextWindow: TRIGGER, triggerRatio: 1, compressionModel: async () => SUMMARY, logger: { warn() {} } });
    return [run.histories(run.turns - 1), (messages) => janitor.compress(messages)];
  },
  'AI SDK pruneMessages, past a size by JSON length': ({ turns }) => [
    syntheticRun('ai-sdk', turns).histories(turns - 1),
    (messages) => (JSON.stringify(messages).length / 4 > TRIGGER ? pruneMessages({ messages, toolCalls: 'before-last-6-messages' }) : messages),
  ],
};

const carriedForward = (policy) => (run) => {
  const compactor = createCompactor(optionsOf(run, { policy }));
  return [run.histories(run.turns - 1), async (messages) => (await compactor.compact(messages)).messages];
};

async function timePeer(run, make) {
  const [all, step] = make(run);
  let [list, sent, ms] = [[], 0, 0];
  for (let turn = 0; turn < run.turns; turn++) {
    const { length } = run.histories(turn);
    list = [...list, ...all.slice(sent, (sent = length))];
    const started = performance.now();
    list = await step(list);
    ms += performance.now() - started;
  }
  return ms;
}

/** @param {import('./workload.mjs').Run} run In the `openai-chat` format. */
export async function peerRows(run) {
  const ours = (policy) => async () => (await keptTurns(run, 0, { policy })).turns.reduce((sum, turn) => sum + turn.ms, 0);
  const contenders = [
    ...['auto', 'threshold', 'sliding-window'].map((policy) => [`context-compactor, ${policy}`, ours(policy)]),
    ...['threshold', 'sliding-window'].map((policy) => [`context-compactor, ${policy}, each result as the next history`, () => timePeer(run, carriedForward(policy))]),
    ...Object.entries(PEERS).map(([name, make]) => [name, () => timePeer(run, make)]),
  ];
  const rows = [];
  for (const [Library, measure] of contenders) rows.push({ Library, ms: median(await collect(Array(7), measure)) / run.turns });
  return rows.map(({ Library, ms }) => ({ Library, 'ms a turn': ms.toPrecision(2), 'Times LangChain\'s summarisation': (ms / rows.find((row) => row.Library.includes('summarizationMiddleware')).ms).toFixed(2) }));
}
