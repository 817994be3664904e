// A person plans a bakery over some weeks, and keeps asking about things that were said long before.
import type { Transcript } from 'context-compactor/replay';
import { DETAILS, LEASE, LEASE_QUESTIONS, SUBJECTS, SUPPLIERS, type Exchange } from './chat-script.ts';
import { Random } from './random.ts';
import { Recorder } from './recorder.ts';

const SYSTEM = 'You help people plan a small business. Be practical, and give figures and references exactly as you were told them.';
const SESSIONS = 11;
/** A detail is asked about this many sessions after it came up. */
const SESSIONS_UNTIL_ASKED = 4;
const DAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

function advice(random: Random, subject: string): string {
  const [weeks, share, day] = [random.between(2, 9), random.between(2, 8) * 5, random.pick(DAYS)];
  const points = random.sample([
    `Begin with the smallest version of ${subject} that would work, and run it for ${weeks} weeks before you add to it.`,
    `Write down what you expect ${subject} to cost, then allow ${share}% more. First estimates leave out the dull parts.`,
    `Walk round three shops like yours on a ${day} morning and note how they handle ${subject}. Most owners will tell you what they regret.`,
    `Make one person answerable for ${subject}. When everybody shares a job, it is the first thing dropped on a busy day.`,
    `Keep a notebook by the counter for ${weeks} weeks, and put a mark in it whenever ${subject} slows somebody down.`,
    `Avoid a long contract for ${subject} in the first year, even at ${share}% off. You do not yet know your own busy hours.`,
    `Rehearse it with friends on the ${day} before you open, and ask them to be awkward customers.`,
    `Decide now what would make you change your mind about ${subject}, so that one bad week does not decide for you.`,
    `Whatever you choose, it has to be simple enough for a tired person to get right at five in the morning.`,
    `Put a review of ${subject} in the diary for the first quiet ${day}, about ${weeks} weeks in, and bring the numbers to it.`,
  ], random.between(6, 9));
  return [`Here is how I would go about ${subject}.`, ...points.map((point, index) => `${index + 1}. ${point}`)].join('\n');
}

function smallTalk(random: Random, subject: string): Exchange {
  const ask = random.pick([`How should I think about ${subject}?`, `I have been putting off ${subject}. Where do I start?`, `Any advice on ${subject}?`, `Next on my list is ${subject}.`]);
  return { ask, reply: advice(random, subject) };
}

/** A pasted price list, and a later question about one line of it. */
function priceList(random: Random, [supplier, goods]: (typeof SUPPLIERS)[number]): { told: Exchange; asked: Exchange } {
  const items = goods.split(', ').map((name) => ({
    name,
    line: `${name}: order code ${supplier.slice(0, 3).toUpperCase()}-${random.between(10_000, 99_999)}, £${(random.between(400, 6000) / 100).toFixed(2)} a case, ${random.between(1, 6)} working days`,
  }));
  const wanted = random.pick(items);
  return {
    told: { ask: `${supplier} sent their price list.\n\n${items.map(({ line }) => line).join('\n')}`, reply: 'Those look like ordinary trade prices. Ask what they would do for a standing order.' },
    asked: { ask: `I need to order ${wanted.name} from ${supplier}. What was the code?`, reply: `Their list has this:\n${wanted.line}` },
  };
}

export function chatRun(): Transcript {
  const random = new Random(41);
  const log = new Recorder({ format: 'anthropic', model: 'claude-sonnet-4-6', system: SYSTEM, tools: {} }, random);
  const say = ({ ask, reply }: Exchange): void => {
    log.user(ask);
    log.agent(reply);
  };
  const subjects = random.sample(SUBJECTS, SUBJECTS.length);
  const lists = SUPPLIERS.map((supplier) => priceList(random, supplier));
  const chatFor = (turns: number): void => subjects.splice(0, turns).forEach((subject) => say(smallTalk(random, subject)));

  say({ ask: 'I am opening a small bakery in the spring, and I would like to think it through with you over the next few weeks.', reply: 'Gladly. Tell me things as they come up, and ask whatever is on your mind.' });
  chatFor(1);
  say(LEASE);
  for (let session = 0; session < SESSIONS; session++) {
    const earlier = session - SESSIONS_UNTIL_ASKED;
    const told = [DETAILS[session]?.told, lists[session]?.told, DETAILS[session - 1]?.corrected];
    const asked = [DETAILS[earlier]?.asked, lists[earlier]?.asked, LEASE_QUESTIONS[session - (SESSIONS - LEASE_QUESTIONS.length)]];
    for (const step of [...told, ...asked]) {
      chatFor(1);
      if (step) say(step);
    }
    log.pause(random.between(1, 3) * 24 * 60);
  }
  return log.transcript;
}
