// What a person said, attached or instructed outlasts compaction, whether it came directly or through a tool.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { png } from '../support/conversations/content.mjs';
import { each, eachFormat } from '../support/promises/each.mjs';
import { NOTES, Run, faithful, many, recipe } from './run.mjs';

const RULE = 'Den Sauerteig nie wegwerfen';
const LIKE_OUTPUT = [`Observation: ${RULE}`, `<output>${RULE}</output>`, `Error: ${RULE}`, `$ ${RULE}`, `{"rule": "${RULE}"}`, `Result:\n${RULE}\nexit code 0`];

each(LIKE_OUTPUT, "a message that looks like output is the user's", async (typed) => {
  const run = new Run('gemini').talk('Run this:\n```sh\noven --status\n```', typed);
  (await run.outlast()).holds(RULE);
});

test('so is each of a series, when a person answers code with sentences', async () => {
  const wishes = ['keep the ovens below two hundred', 'leave the Sunday shift alone', 'round every price down', 'print the labels in Welsh'];
  const run = new Run('openai-chat');
  for (const wish of wishes) run.talk('Like this:\n```py\nbake()\n```', `Note: ${wish}`);
  (await run.outlast()).holds(...wishes);
});

eachFormat('each short answer stays with its question', async (format) => {
  const answers = [['du seigle', 'Oui.'], ['du sarrasin', 'Non.'], ['du maïs', 'Oui.'], ['du riz', 'Non.']];
  const run = new Run(format);
  for (const [flour, answer] of answers) run.talk(`Je commande ${flour} ?`, answer);
  await run.smallTalk(8, 30).send({ force: true });
  assert.deepEqual(run.record.text.match(/du (seigle|sarrasin|maïs|riz)|Oui\.|Non\./g), answers.flat());
});

const CHANGES_OF_MIND = {
  'said again': [['Pesa siempre en gramos.', 'Pesa siempre en onzas.', 'Pesa siempre en gramos.'], 'en onzas', 'en gramos'],
  lifted: [['You must never bake on Sundays.', 'The weekend is fine after all.'], 'never bake', 'weekend is fine'],
  corrected: [['Always bill account 5512.', 'Oops, 5521.'], '5512', '5521'],
};

each(CHANGES_OF_MIND, 'an outdated wish does not have the last word', async ([said, outdated, correction]) => {
  const run = new Run('openai-responses', { maxTokens: 6000 });
  for (const words of said) run.talk('Very well.', words);
  for (let round = 0; round < 6; round++) (await run.outlast(1, () => run.smallTalk(4))).corrects(outdated, correction);
});

test('a rule lasts as long in one language as in another', async () => {
  const rules = ['Never sell the day-old bread.', 'Älä koskaan myy eilistä leipää.', 'อย่าขายขนมปังของเมื่อวาน', 'אל תמכור לחם מאתמול.', 'Usiuze mkate wa jana.'];
  const run = new Run('ai-sdk', { maxTokens: 6000 }).smallTalk(3);
  for (const rule of rules) run.talk('Very well.', rule);
  for (let round = 0; round < 6; round++) {
    await run.outlast(1, () => run.smallTalk(4));
    if (run.text.includes(rules[0])) run.holds(...rules);
  }
});

each({ 'with a summariser': faithful('baker_one', 'baker_two'), without: undefined }, "speakers' names stay with their words", async (summarize) => {
  const run = new Run('openai-chat', { summarize });
  for (const [name, words] of [['baker_one', 'I start at four.'], ['baker_two', 'I cannot lift sacks.']]) {
    run.talk('Who else?', words).chat.events.at(-1).messages[0].name = name;
  }
  (await run.condense()).holds('baker_one', 'baker_two');
});

eachFormat('every line of a long paste is shown to the summariser before it leaves', async (format) => {
  const clauses = many(400, (nth) => `第${nth}条 仕入れ先は毎朝${nth}袋を届けること。`);
  const run = new Run(format, { maxTokens: 30_000, summarize: faithful(), summaryModel: { contextWindow: 4000 } }).talk('Send it.', clauses.join('\n'));
  const seen = [(await run.talk('Read.', 'Thanks.').condense()).text, ...run.prompts].join();
  assert.deepEqual(clauses.filter((clause) => !seen.includes(clause)), []);
});

each(['<hook>formatter ran</hook>', 'Schönes Wetter heute.'], 'a request is still under way after an aside', async (aside) => {
  const run = new Run('anthropic', { summarize: faithful() }).talk('It is a bakery.', 'Double every recipe, then print them.').toil(3);
  run.chat.user(aside);
  assert.match((await run.condense()).record.text, /<ctx:under_way[^]*Double every recipe/);
});

eachFormat('a task that was carried out is not sent as if it were waiting', async (format) => {
  const run = new Run(format, { task: 'Empty the flour bin.', summarize: faithful() }).use('bin', { action: 'empty' }, 'ok');
  const [, second] = (await run.talk('The bin is empty.', 'Now the rota.').outlast()).messages;
  assert.ok(['assistant', 'model'].includes(second.role));
});

eachFormat('the image of a request that is under way stays', async (format) => {
  const image = png(300, 200);
  const run = new Run(format, { summarize: faithful() });
  run.chat.answer('Gladly.');
  run.chat.user('Copy this price list.', { image });
  (await run.outlast()).holds(image);
});

const PDF = btoa(`%PDF-1.7\n${'% filler\n'.repeat(200)}`);
const ATTACHMENTS = {
  anthropic: ['anthropic', { content: [{ type: 'document', title: 'lease.pdf', source: { type: 'base64', media_type: 'application/pdf', data: PDF } }] }, /lease\.pdf/],
  'openai-responses': ['openai-responses', { content: [{ type: 'input_file', filename: 'lease.pdf', file_data: `data:application/pdf;base64,${PDF}` }] }, /lease\.pdf/],
  'ai-sdk': ['ai-sdk', { content: [{ type: 'file', filename: 'lease.pdf', mediaType: 'application/pdf', data: PDF }] }, /lease\.pdf/],
  'gemini, by address': ['gemini', { parts: [{ fileData: { mimeType: 'application/pdf', fileUri: 'gs://papers/lease.pdf' } }] }, /lease\.pdf/],
  'gemini, with no name': ['gemini', { parts: [{ inlineData: { mimeType: 'image/png', data: png() } }] }, /attach|image/],
};

each(ATTACHMENTS, 'an attachment that is condensed leaves a trace', async ([format, fields, trace]) => {
  const run = new Run(format, { summarize: faithful() }).talk('Send it.', 'Here.');
  Object.assign(run.chat.events.at(-1).messages[0], fields);
  await run.smallTalk(20).send({ force: true });
  assert.match(run.record.text, trace);
  assert.match(run.prompts[0].split('<ctx:transcript>')[1], trace);
});

test("a request stays within the provider's count of images", async () => {
  const run = new Run('anthropic', { model: 'claude-haiku-4-5', maxTokens: 150_000, policy: 'threshold' });
  many(130, () => run.chat.step({ calls: [run.chat.call({ name: 'camera', size: 1, image: png() })] }));
  const { text, report } = await run.send();
  const images = text.split(png()).length - 1;
  assert.ok(images > 0 && images <= 100, `${images} images`);
  assert.match(report.reason, /130 images/);
});

const POINTS = ['Le levain se nourrit deux fois par jour', 'Les livraisons partent avant six heures', 'Personne ne touche au four du fond'];
const amid = (points) => [...many(12, (nth) => `Le point ${nth} du rapport ne change rien au travail de la semaine.`), ...points, 'Voilà tout ce que nous avons relevé pour le moment.'].join('\n');
const THROUGH_TOOLS = {
  'answers to a question': ['demander', { questions: ['Le levain ?', 'Les livraisons ?', 'Le four ?'] }, amid(POINTS)],
  'answers as JSON': ['survey', { form: 7 }, { answers: Object.fromEntries(POINTS.map((point, nth) => [`question ${nth}`, point])), answeredBy: 'the owner', note: amid([]) }],
  'a short answer': ['confirm', { question: 'Autre chose ?' }, POINTS.join('. ')],
  'a change of course': ['finish', { result: 'Fait.' }, `<retour>\n${amid(POINTS)}\n</retour>`],
  'a refusal with a message': ['terminal', { command: 'oven --on' }, `The user stopped this command and said:\n${amid(POINTS)}`],
  'an approved plan': ['proposer', { texte: amid(POINTS) }, 'Accepté.'],
  'a skill': ['charger', { nom: 'maison' }, `---\nname: maison\n---\n${amid(POINTS)}`],
  'a skill that is read as a file': ['view_file', { path: 'skills/maison/SKILL.md' }, amid(POINTS)],
  "a sub-agent's report": ['deleguer', { consigne: 'Fais le tour.' }, amid(POINTS)],
  'a to-do list': ['liste', { items: POINTS.map((title) => ({ title, done: false })) }, 'ok'],
  'a to-do list of few words': ['update_plan', { plan: POINTS.map((step) => ({ step, status: 'pending' })) }, ''],
};

for (const format of ['openai-responses', 'gemini', 'ai-sdk-ui']) {
  each(THROUGH_TOOLS, `in ${format}, what came through a tool stays`, async (call) => {
    const run = new Run(format, { summarize: faithful(...POINTS) }).toil(2).use(...call);
    (await run.outlast()).holds(...POINTS);
  });
}

each(['Datei unverändert.', '(same as before)'], 'a stub does not take the place of the text that it points to', async (stub) => {
  const run = new Run('openai-chat', { task: 'Mend rye.py.', maxTokens: 20_000 });
  const view = (result) => run.use('view_file', { path: 'rye.py' }, result, 'Now for rye_weight_2.');
  view(recipe('rye', 6)).toil(3);
  (await view(stub).condense()).holds('rye_weight_2 = ');
});

test('the block that loaded a deferred tool stays', async () => {
  const run = new Run('anthropic').use('find_tool', { query: 'flour' }, '');
  run.chat.events.at(-1).messages[1].content[0].content = [{ type: 'tool_reference', tool_name: 'order_flour' }];
  (await run.outlast(3, () => run.toil(2).use('order_flour', { sacks: 2 }, 'Ordered.'))).holds('tool_reference');
});

each(['openai-responses', 'ai-sdk'], 'whatever `sort` calls pinned is sent word for word', async (format) => {
  const run = new Run(format, { model: 'gpt-5.4-mini', maxTokens: 3000 });
  run.chat.user(run.chat.text(70));
  many(4, () => run.smallTalk(2).chat.system(run.chat.text(30)));
  const { history } = run.smallTalk(6).chat;
  const pinned = run.compactor.sort(history).filter(({ category }) => category === 'pinned');
  (await run.send()).holds(...pinned.map(({ index }) => history[index].content));
});

eachFormat('`toolRules` keep all of one tool, the latest of another and none of a third', async (format) => {
  const run = new Run(format, { summarize: faithful(), toolRules: { prices: 'keep', stock: 'latest', gossip: 'drop' } });
  for (const nth of [1, 2]) {
    run.use('prices', {}, recipe(`price${nth}`, 5)).use('stock', { shelf: nth }, recipe(`stock${nth}`, 5)).use('gossip', { nth }, amid([`rumour ${nth}`]));
  }
  (await run.outlast()).holds(recipe('price1', 5), recipe('price2', 5), recipe('stock2', 5));
  run.lacks('stock1_weight_3', 'rumour');
});

test('results that are to be kept give way before the ceiling does', async () => {
  const run = new Run('anthropic', { maxTokens: 4000, toolRules: { terminal: 'keep' } });
  assert.ok((await run.outlast(4)).report.tokens <= 4000);
});

test('`instructions` reach every summary as an option, and one summary on a call', async () => {
  const asked = [];
  const summarize = ({ prompt, messages }) => (asked.push([prompt, JSON.stringify(messages.at(-1))]), NOTES);
  const run = new Run('ai-sdk', { policy: 'structured', instructions: 'List every allergen.', summarize });
  await run.condense({ instructions: 'Dwell on the rota.' });
  await run.condense();
  const given = asked.map((texts) => texts.map((text) => text.match(/allergen|rota/g).join()));
  assert.deepEqual(given, [['allergen,rota', 'allergen,rota'], ['allergen', 'allergen']]);
});
