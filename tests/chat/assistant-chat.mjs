// A synthetic chat with an assistant: sittings on one topic each, long replies, and facts that the user mentions in passing.
import { Random } from '../support/conversations/random.mjs';

const TOPICS = Object.entries({
  baking: 'dough oven yeast flour crust loaf starter crumb butter pastry',
  cycling: 'bike chain saddle tyre gear helmet route climb brake pedal',
  gardening: 'soil seedling compost tomato pruning mulch shade roots weeds hedge',
  budgeting: 'savings rent invoice pension loan interest receipt salary deposit tax',
  photography: 'lens shutter tripod exposure portrait film aperture flash focus print',
  travel: 'flight hotel luggage visa ferry itinerary museum hostel passport train',
  music: 'guitar chord tempo melody piano scale rhythm concert string lesson',
  fitness: 'stretch squat protein interval knee sleep marathon warmup posture gym',
  decorating: 'paint shelf carpet lamp curtain sofa plaster hallway tile mirror',
  careers: 'interview manager resume promotion mentor contract deadline colleague offer meeting',
  pets: 'puppy leash vet kibble litter collar grooming kennel treat walk',
  studying: 'exam essay lecture notes thesis library grammar revision tutor course',
}).map(([name, nouns]) => ({ name, nouns: nouns.split(' ') }));
const QUALITIES = 'steady simple cheap careful gentle regular small reliable light modest sturdy flexible quick quiet proper spare'.split(' ');
const VERBS = 'check compare adjust choose replace plan measure review prepare avoid improve protect schedule clean test balance'.split(' ');
const TIMES = ['every week', 'before you start', 'in the morning', 'after a month', 'at the weekend', 'when it gets cold', 'once a year', 'as you go'];
const PEOPLE = 'sister brother neighbour cousin dentist landlord aunt uncle niece plumber godmother flatmate'.split(' ');
const THINGS = 'kayak telescope typewriter accordion hammock tent kettle scooter printer blender rucksack chessboard'.split(' ');
const PLACES = 'Porto Tromsø Kraków Lyon Ghent Bergen Turin Graz Cork Split Malmö Basel'.split(' ');

/** Each gives what the user says, and a later question about it. The last shares only one telling word with its answer. */
const FACTS = [
  (nth) => [`My ${PEOPLE[nth]} has just moved to ${PLACES[nth]} for a new job.`, `Where did my ${PEOPLE[nth]} move?`],
  (nth) => [`I bought a used ${THINGS[nth]} for ${40 + 13 * nth} euros last Friday.`, `I am going through my spending. Can you remind me how much I paid for the ${THINGS[nth]}?`],
  (nth) => [`We spent ${nth + 2} nights in ${PLACES[11 - nth]} in the spring and it rained throughout.`, `tell me again how long our stay in ${PLACES[11 - nth]} lasted`],
];

/** Gives `{ messages, sessions, questions }`. A sitting is about 2,000 tokens. */
export function assistantChat(seed, sittings) {
  const random = new Random(seed);
  const pick = (list) => random.pick(list);
  const [messages, sessions, questions] = [[], [], []];
  const facts = FACTS.flatMap((fact) => PEOPLE.map((_, nth) => fact(nth)));
  for (let sitting = 0; sitting < sittings; sitting++) {
    const { name, nouns } = pick(TOPICS);
    const thing = () => `${pick(QUALITIES)} ${pick(nouns)}`;
    const advice = () => pick([`It helps to ${pick(VERBS)} the ${thing()} ${pick(TIMES)}.`, `A ${thing()} matters more than the ${pick(nouns)}, so ${pick(VERBS)} it ${pick(TIMES)}.`, `Many people ${pick(VERBS)} a ${thing()} and then ${pick(VERBS)} the ${pick(nouns)}.`]);
    const point = (_, nth) => `${nth + 1}. ${Array.from({ length: 4 }, advice).join(' ')}`;
    let subject = pick(nouns);
    sessions.push(messages.length);
    for (let turn = 0; turn < 5; turn++) {
      const opening = turn === 0 ? `I am getting into ${name} and would like to ${pick(VERBS)} my ${subject}.` : `Thanks, the point about the ${subject} is useful.`;
      const [said, ask] = facts.length > 0 && random.chance(7 / sittings) ? facts.splice(facts.indexOf(pick(facts)), 1)[0] : [];
      if (ask) questions.push({ ask, evidence: [said] });
      subject = pick(nouns);
      const request = pick([`How should I ${pick(VERBS)} a ${pick(QUALITIES)} ${subject}?`, `Give me some tips on the ${subject}.`, `Is a ${thing()} worth it for the ${subject}?`]);
      messages.push({ role: 'user', content: [opening, said, `I have been trying to ${pick(VERBS)} the ${thing()} ${pick(TIMES)}, with mixed results.`, request].filter(Boolean).join(' ') });
      messages.push({ role: 'assistant', content: [`Here is how to think about the ${subject}.`, ...Array.from({ length: 6 }, point)].join('\n\n') });
    }
  }
  return { messages, sessions, questions };
}
