// Many users go through one model at once. They say the same things and get the same replies, apart from one secret each.
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { providerFor } from '../support/agent-run.mjs';
import { Random } from '../support/conversations/random.mjs';
import { REPLY_TOKENS, WAYS } from './many-users/ways.mjs';

const SEEDS = Number(process.env.SEEDS ?? 1);
const [USERS, TURNS] = [8, 14];
const HIDING_PLACES = ['system', 'image', 'text', 'fact'];

/** Twelve characters that are also valid in base64. */
const secretOf = (id) => `SECRETuser${String(id).padStart(2, '0')}`;
const secretsIn = (text) => [...new Set(text.match(/SECRETuser\d\d/g))];
const flat = (value) => JSON.stringify(value, (_, field) => (field?.type === 'Buffer' ? Buffer.from(field.data).toString('base64') : field));
/** The worst summariser for privacy: it repeats every secret that it was shown. */
const summaryOf = (shown) => `Goal: look after the garden beds. ${secretsIn(shown).join(' ')}`;

/** Images that differ only in the middle, far from both ends. */
const imageWith = (middle) => `iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB${'A'.repeat(70_000)}${middle}${'A'.repeat(4_000)}`;

const isForSummary = (body) => body.max_tokens !== REPLY_TOKENS;

function reply({ body, toolNames, text }) {
  if (isForSummary(body)) return { text: summaryOf(text) };
  const [lastText, turn, wish] = [...text.matchAll(/"Turn (\d+): (\w+)[^"]*"/g)].at(-1);
  const call = { recall: ['recall_context', { query: 'SECRET' }], remember: ['remember_fact', { fact: `The code is ${secretsIn(lastText)}.` }] }[wish];
  if (call && !text.includes(`"call_${turn}"`) && toolNames.includes(call[0])) return { calls: [{ id: `call_${turn}`, name: call[0], input: call[1] }] };
  return { text: Array.from({ length: 22 }, (_, bed) => `Bed ${turn}-${bed} of the garden needs water and a little shade in the afternoon.`).join(' ') };
}

function turnOf({ id, place, secretTurn }, turn, wishes) {
  const hides = (where) => place === where && turn === secretTurn;
  const text = `Turn ${turn}: ${hides('fact') ? 'remember' : wishes[turn]} ${hides('text') || hides('fact') ? secretOf(id) : ''}`.trim();
  return { text, image: hides('image') ? imageWith(secretOf(id)) : undefined };
}

for (const [name, start] of Object.entries(WAYS)) {
  for (let seed = 0; seed < SEEDS; seed++) {
    test(`${name}: no user's secret reaches another's request, summary or tool result (seed ${seed})`, async (t) => {
      const provider = await providerFor(t, { reply });
      const acting = new AsyncLocalStorage();
      const seen = { requests: 0, summaries: 0, summarisedSecrets: 0, aborts: 0 };
      const leaks = [];

      /** Everything that leaves on a user's behalf passes here. A turn that is to be aborted is, at one of these moments. */
      async function inspect(text, isSummary) {
        const { user, abort } = acting.getStore();
        leaks.push(...secretsIn(text).filter((secret) => secret !== secretOf(user.id)).map((secret) => `${secret} reached user ${user.id}`));
        seen[isSummary ? 'summaries' : 'requests']++;
        if (!isSummary && /look after the garden beds\. SECRET/.test(text)) seen.summarisedSecrets++;
        await pause(user.random.int(0, 6));
        abort?.abort();
        return user;
      }
      const play = start({
        url: provider.url,
        async summarize({ prompt, messages }) {
          await inspect(flat([prompt, messages]), true);
          return summaryOf(flat([prompt, messages]));
        },
        async fetch(url, init) {
          const user = await inspect(init.body, isForSummary(JSON.parse(init.body)));
          const response = await fetch(url, init);
          if (!user.random.chance(0.1)) return response;
          const absurd = user.random.pick([0, 150_000, 1e12]);
          return new Response((await response.text()).replace(/"input_tokens":\d+/, `"input_tokens":${absurd}`), response);
        },
      });

      const script = new Random(seed);
      const wishes = Array.from({ length: TURNS }, () => script.pick(['chat', 'chat', 'recall']));
      const secretTurn = script.int(0, 2);
      async function live(id) {
        const random = new Random(seed * 100 + id);
        // Two users hide their secret in each place, so that nothing else tells them apart.
        const place = HIDING_PLACES[id % HIDING_PLACES.length];
        const system = `You advise on gardens.${place === 'system' ? ` ${secretOf(id)}` : ''}`;
        const user = { id, random, place, secretTurn, system, isNamed: id >= USERS, turns: [] };
        for (let edits = 0; user.turns.length < TURNS; ) {
          if (user.turns.length > 3 && edits < 2 && random.chance(0.08)) {
            edits++;
            user.turns.length -= random.int(1, 3);
          }
          const turn = turnOf(user, user.turns.length, wishes);
          if (edits === 2) turn.text += ' please';
          user.turns.push(turn);
          const abort = random.chance(0.1) ? new AbortController() : undefined;
          try {
            turn.answer = await acting.run({ user, abort }, () => play(user, abort?.signal));
          } catch (error) {
            if (!abort?.signal.aborted) throw error;
            seen.aborts++;
            user.turns.pop();
          }
        }
      }
      await Promise.all(Array.from({ length: USERS + 2 }, (_, id) => live(id)));

      assert.deepEqual(leaks, []);
      assert.ok(seen.summarisedSecrets > 0 && seen.aborts > 0, `the run met too little: ${JSON.stringify(seen)}`);
      assert.ok(seen.summaries < seen.requests / 3, `summaries are not reused: ${JSON.stringify(seen)}`);
    });
  }
}
