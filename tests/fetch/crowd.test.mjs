// Fifty streaming conversations at once, through an upstream that fails, hangs and drops the socket.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { compactingFetch } from 'context-compactor/fetch';
import { providerFor } from '../support/agent-run.mjs';
import { Random } from '../support/conversations/random.mjs';
import { listen } from '../support/listen.mjs';
import { CLIENTS } from './clients.mjs';
import { SUMMARY, asksForSummary } from './histories.mjs';
import { startProxy } from './proxy-process.mjs';

const [CONVERSATIONS, TURNS, KEYS, CEILING] = [50, 16, 4, 3_000];
const STREAMING = ['OpenAI Chat', 'OpenAI Responses', 'Anthropic'];
const FAULTS = ['fails', 'hangs', 'stalls', 'drops', 'breaks off'];

const keyOf = (id) => `key-${id % KEYS}`;
const tagsIn = (body) => [...new Set(body.match(/(?<=tag-)\d+/g))];
const questionIn = (body) => [...body.matchAll(/"Question (\d+)/g)].at(-1)?.[1];
const answerOf = (tags, turn) => `Answer ${turn} for tag-${tags}. ${Array.from({ length: 24 }, (_, line) => `Line ${turn}-${line} is synthetic and takes up room.`).join(' ')}`;
const reply = (request) => ({ text: asksForSummary(request) ? `${SUMMARY} It is for tag-${tagsIn(request.text)}.` : answerOf(tagsIn(request.text), questionIn(request.text)) });

/** Stands before the provider. `onFault(id, fault)` is told of each fault that it plays on an agent's request. */
function faulty(provider, mixed, onFault) {
  const random = new Random(1);
  return listen(async (incoming, response) => {
    const body = await text(incoming);
    const key = incoming.headers['x-api-key'] ?? incoming.headers.authorization.slice('Bearer '.length);
    const tags = tagsIn(body);
    if (tags.length > 1 || (tags.length === 1 && key !== keyOf(tags[0]))) mixed.push({ key, tags });
    const { messages, input } = JSON.parse(body);
    const isSummary = asksForSummary({ lastText: JSON.stringify((messages ?? input).at(-1)) });
    const fault = tags.length > 0 && random.chance(0.15) ? random.pick(isSummary ? ['fails', 'drops', 'breaks off'] : FAULTS) : undefined;
    const played = () => isSummary || onFault(Number(tags[0]), fault);
    if (fault === 'fails') return played(), response.writeHead(529, { 'content-type': 'application/json' }).end(`{"error":{"message":"Overloaded for tag-${tags}"}}`);
    if (fault === 'hangs') return played();
    if (fault === 'drops') return played(), response.destroy();
    const answer = await fetch(provider.url + incoming.url, { method: 'POST', body });
    const events = await answer.text();
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') });
    if (!fault) return response.end(events);
    response.write(events.slice(0, events.length / 2), () => (played(), fault === 'breaks off' && response.destroy()));
  });
}

const WAYS = {
  compactingFetch: async (t, url) => ({ url, fetch: compactingFetch({ maxTokens: CEILING }) }),
  async 'the proxy'(t, url) {
    const proxy = await startProxy(url, '--max-tokens', String(CEILING));
    t.after(proxy.stop);
    return proxy;
  },
};

for (const [name, start] of Object.entries(WAYS)) {
  test(`${name} loses and mixes nothing, and passes on the upstream's own errors`, async (t) => {
    const provider = await providerFor(t, { reply });
    const [mixed, met, calls] = [[], new Set(), []];
    const upstream = await faulty(provider, mixed, (id, fault) => {
      calls[id].fault = fault;
      // The client's patience runs out.
      if (fault === 'hangs' || fault === 'stalls') calls[id].abort.abort();
    });
    t.after(upstream.close);
    const { url, fetch } = await start(t, upstream.url);

    async function converse(id) {
      const ask = CLIENTS[STREAMING[id % STREAMING.length]](url, fetch, keyOf(id));
      const history = [];
      for (let turn = 0; turn < TURNS; ) {
        // All open with the same words.
        const question = { role: 'user', content: turn === 0 ? 'Question 0' : `Question ${turn} from tag-${id}` };
        const call = (calls[id] = { abort: new AbortController() });
        const outcome = await ask([...history, question], { stream: true, signal: call.abort.signal }).catch((error) => error);
        if (call.fault) {
          met.add(call.fault);
          assert.ok(outcome instanceof Error, `${call.fault} was hidden from the client`);
          if (call.fault === 'fails') assert.deepEqual([outcome.status, tagsIn(outcome.message)], [529, [String(id)]]);
        } else {
          assert.equal(outcome, answerOf(turn === 0 ? '' : id, turn++));
          history.push(question, { role: 'assistant', content: outcome });
        }
      }
    }
    await Promise.all(Array.from({ length: CONVERSATIONS }, (_, id) => converse(id)));

    assert.deepEqual([mixed, met], [[], new Set(FAULTS)]);
    const turns = provider.requests.filter((request) => !asksForSummary(request));
    assert.ok(turns.every(({ tokens }) => tokens <= CEILING));
    const summaries = provider.requests.length - turns.length;
    assert.ok(summaries >= CONVERSATIONS / 2 && summaries <= CONVERSATIONS * 4, `${summaries} summaries`);
  });
}
