// A support agent clears a wholesale customer's backlog of order problems in one long chat.
import type { Transcript } from 'context-compactor/replay';
import { Random } from './random.ts';
import { Recorder, type Call } from './recorder.ts';

const PRODUCTS = ['stoneware mug', 'glass carafe', 'oak serving board', 'linen apron', 'burr grinder', 'milk pitcher', 'paper filter pack', 'espresso cup set', 'digital scale', 'steel kettle', 'cake stand', 'tamping mat'];
const DEPOTS = ['Leeds', 'Bristol', 'Glasgow', 'Cardiff', 'Norwich', 'Reading', 'Carlisle'];
const SCANS = ['Label created', 'Collected from warehouse', 'Arrived at sorting hub', 'Left sorting hub', 'Held for address check', 'Arrived at local depot', 'Out for delivery', 'Delivered to goods entrance'];
const PROBLEMS = [
  { code: 'damaged', complaint: 'arrived broken', evidence: 'a photo of the goods and of the outer carton', days: 30 },
  { code: 'missing', complaint: 'was on the packing slip but not in the box', evidence: 'the signed delivery note', days: 14 },
  { code: 'wrong_item', complaint: 'came in the wrong colour', evidence: 'a photo of the product label', days: 45 },
  { code: 'overcharged', complaint: 'was billed above our contract price', evidence: 'the contract price list in force on the order date', days: 90 },
];

const SYSTEM = `You are the support agent of a wholesale supplier to cafés.
Look an order up before you discuss it, and check the policy before you promise anything.
Ask for the customer's agreement before a credit or a replacement. Quote references exactly. Never reveal another customer's data.`;

const call = (name: string, input: Call['input'], output: unknown): Call => ({ name, input, output: JSON.stringify(output, null, 1) });
const pounds = (pence: number): string => `£${(pence / 100).toFixed(2)}`;

function catalogue(random: Random): string {
  const entry = (product: string, range: string): string =>
    `- ${range} ${product}: sold in cases of ${random.pick([4, 6, 12, 24])}, ships from ${random.pick(DEPOTS)} in ${random.between(2, 6)} working days, guaranteed for ${random.pick([6, 12, 24])} months.`;
  return PRODUCTS.flatMap((product) => ['Everyday', 'Barista', 'Heritage'].map((range) => entry(product, range))).join('\n');
}

function makeOrder(random: Random) {
  const lines = random.sample(PRODUCTS, random.between(4, 10)).map((product) => ({
    line_id: `li_${random.hex(8)}`,
    sku: `SKU-${random.between(10_000, 99_999)}`,
    product,
    quantity: random.between(2, 48),
    unit_pence: random.between(24, 640) * 10,
    batch: `B${random.between(2600, 2699)}-${random.hex(3)}`,
    status: 'fulfilled',
  }));
  return {
    order_id: `ORD-${random.between(400_000, 499_999)}`,
    placed: `2026-10-${random.between(27, 31)}`,
    ship_to: `site_${random.between(101, 118)}`,
    tracking_id: `TRK${random.hex(10).toUpperCase()}`,
    total_pence: lines.reduce((sum, line) => sum + line.quantity * line.unit_pence, 0),
    lines,
  };
}

function policyArticles({ code, evidence, days }: (typeof PROBLEMS)[number]): object[] {
  return [
    { article: `returns/${code}`, text: `A claim must be opened within ${days} days of delivery and needs ${evidence}. Trade accounts in good standing may send the evidence after the claim is settled. The customer chooses between a replacement and a credit for the affected units.` },
    { article: 'credits/limits', text: 'An agent may credit up to £750 on one order. Larger sums go to the accounts team, who answer within two working days. A credit goes to the original payment method unless the customer asks for the trade account.' },
    { article: 'shipping/replacements', text: 'Replacements ship free by the next working day when the item is in stock. They go to the site on the original order, and can be redirected until the carrier collects them.' },
  ];
}

class SupportRun {
  readonly random = new Random(23);
  readonly customer = `cus_${this.random.hex(10)}`;
  readonly account = `acct_${this.random.hex(10)}`;
  readonly orders = Array.from({ length: 30 }, () => makeOrder(this.random));
  readonly claims: { claim_id: string; order_id: string; product: string }[] = [];
  readonly log = new Recorder(
    {
      format: 'openai-chat',
      model: 'gpt-5.4',
      system: `${SYSTEM}\n\nThe catalogue:\n${catalogue(this.random)}`,
      tools: {
        get_customer: ['Gives an account and its recent orders.', 'customer_id'],
        get_order: ['Gives an order with its lines.', 'order_id'],
        track_shipment: ["Gives the carrier's scans.", 'tracking_id'],
        search_policy: ['Searches the support handbook.', 'query'],
        issue_credit: ['Credits units of an order line.', 'line_id', 'quantity', 'account_id'],
        send_replacement: ['Ships units of an order line again.', 'line_id', 'quantity', 'ship_to'],
        get_claim: ['Gives the status of a credit or replacement.', 'claim_id'],
      },
    },
    this.random,
  );

  settle(order: ReturnType<typeof makeOrder>): void {
    const { log, random } = this;
    const { order_id, tracking_id, ship_to } = order;
    const { line_id, product, unit_pence, sku } = random.pick(order.lines);
    const [problem, units] = [random.pick(PROBLEMS), random.between(1, 2)];
    log.user(`${random.pick(['Next is', 'Then there is', 'Another one:', 'Now'])} ${order_id}. The ${product} ${problem.complaint}, ${units === 1 ? 'one unit' : 'two units'}.`);
    log.agent('', call('get_order', { order_id }, order));
    if (problem.code !== 'overcharged') {
      const scans = SCANS.map((event, step) => ({ at: `2026-11-0${2 + (step >> 1)}T${10 + step}:${random.between(10, 59)}Z`, depot: random.pick(DEPOTS), event }));
      log.agent('', call('track_shipment', { tracking_id }, { tracking_id, scans }));
    }
    if (random.chance(0.5)) log.agent('', call('search_policy', { query: `${problem.code} claim` }, policyArticles(problem)));
    const credit = pounds(units * unit_pence);
    log.agent(`I found it: ${sku} on ${order_id}, sent to ${ship_to}. It is within the ${problem.days}-day limit, and I will need ${problem.evidence} later. Shall I credit ${credit}${problem.code === 'overcharged' ? '' : ', or send a replacement'}?`);
    const claim = { claim_id: `clm_${random.hex(10)}`, order_id, product };
    const wantsCredit = problem.code === 'overcharged' || random.chance(0.5);
    log.user(random.pick(wantsCredit ? ['Credit, please.', 'A credit is fine.'] : ['Send a replacement.', 'We need the stock, so replace it.']));
    const [tool, target] = wantsCredit ? ['issue_credit', { account_id: this.account }] : ['send_replacement', { ship_to }];
    log.agent('', call(tool, { line_id, quantity: String(units), ...target }, { ...claim, status: 'accepted' }));
    log.agent(`${wantsCredit ? `${credit} is on its way to your trade account` : `The replacement leaves for ${ship_to} on the next working day`}. Your reference is ${claim.claim_id}.`);
    this.claims.push(claim);
  }

  followUp(): void {
    const { claim_id, order_id, product } = this.random.pick(this.claims.slice(0, -1));
    const status = this.random.pick(['approved by the accounts team', 'waiting for your evidence', 'complete']);
    this.log.user(`Before I forget, where are we with the ${product} from ${order_id}?`);
    this.log.agent('', call('get_claim', { claim_id }, { claim_id, order_id, status }));
    this.log.agent(`Claim ${claim_id} is ${status}.`);
  }

  record(): Transcript {
    const { log, random, customer, account } = this;
    const recent_orders = this.orders.map(({ order_id, placed, ship_to, total_pence }) => ({ order_id, placed, ship_to, total_pence }));
    log.user(`Hello, this is customer ${customer}. We opened new sites last month and I have a long list of order problems to go through.`);
    log.agent('', call('get_customer', { customer_id: customer }, { customer_id: customer, tier: 'trade', standing: 'good', trade_account: account, recent_orders }));
    log.agent(`I can see ${this.orders.length} recent orders. Give me the problems one at a time and I will settle each.`);
    log.user('One thing first: never refund to our card, it has been cancelled. Every credit must go to the trade account.');
    log.agent(`Understood. Every credit will go to ${account}, and none to the card.`);
    for (const [done, order] of random.sample(this.orders, this.orders.length).entries()) {
      if (done % 9 === 8) log.pause(random.between(15, 60));
      if (done > 3 && random.chance(0.3)) this.followUp();
      this.settle(order);
    }
    log.user('That is all of them. Please list the references for our records.');
    log.agent(this.claims.map(({ claim_id, order_id, product }) => `- ${order_id}, ${product}: ${claim_id}`).join('\n'));
    return log.transcript;
  }
}

export const supportRun = (): Transcript => new SupportRun().record();
