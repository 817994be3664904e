// A browser agent buys office equipment from a made-up shop. Every action returns the whole page, and only the newest page is current.
import type { Transcript } from 'context-compactor/replay';
import { Random } from './random.ts';
import { Recorder, type Call } from './recorder.ts';

const SHOP = 'https://supplies.example.com';
const WANTED = ['standing desk', 'task chair', 'monitor arm', 'desk lamp', 'filing cabinet', 'whiteboard', 'conference speaker', 'label printer', 'paper shredder', 'coat stand', 'footrest', 'docking station'];
const RANGES = ['Arden', 'Brisk', 'Corvo', 'Delta', 'Ember', 'Fjord', 'Grove', 'Halden', 'Isla', 'Juno', 'Kestrel', 'Lumen', 'Moss', 'Nord'];
const DEPARTMENTS = ['Furniture', 'Lighting', 'Storage', 'Technology', 'Meeting rooms', 'Paper', 'Kitchen', 'Cleaning', 'Safety', 'Clearance'];
const SHELVES = ['all', 'new in', 'best sellers', 'offers'];
const FOOTER = ['Delivery', 'Returns', 'Trade accounts', 'Assembly service', 'Recycling', 'Contact us', 'Privacy', 'Terms of sale'];
const FEATURES = ['Guaranteed for five years of office use.', 'Comes in graphite, chalk or oak.', 'Delivered flat, with the tools in the box.', 'Made with at least 40% recycled material.', 'Spare parts are kept for ten years.', 'Free delivery to the ground floor.'];
const OPINIONS = ['Arrived a day early and well packed.', 'The instructions could be clearer.', 'Sturdier than it looks in the picture.', 'We ordered six more for the second floor.', 'One screw was missing, and they sent it quickly.', 'Does the job, and no more.'];

const SYSTEM = `You operate a web browser for an office manager. Each action returns a snapshot of the page. Act only on references in the newest snapshot.
Check a product's own page before you add it to the basket, and never place an order until you are told to.`;

interface Product {
  name: string;
  code: string;
  price: number;
  isInStock: boolean;
}

const pounds = (price: number): string => `£${price.toFixed(2)}`;

class BrowserRun {
  readonly random = new Random(53);
  readonly basket: Product[] = [];
  readonly runnersUp: Product[] = [];
  /** The reference of each control on the newest page, by its label. */
  readonly refs = new Map<string, string>();
  refCount = 0;
  readonly log = new Recorder(
    {
      format: 'openai-chat',
      model: 'gpt-5.4',
      system: SYSTEM,
      tools: {
        browser_navigate: ['Opens an address.', 'url'],
        browser_click: ['Clicks an element.', 'element', 'ref'],
        browser_type: ['Types into a field and submits it.', 'element', 'ref', 'text'],
      },
    },
    this.random,
  );

  control(role: string, label: string): string {
    this.refs.set(label, `e${++this.refCount}`);
    return `- ${role} "${label}" [ref=${this.refs.get(label)}]`;
  }

  snapshot(path: string, title: string, main: string[]): string {
    const section = (name: string, lines: string[]): string[] => [`- ${name}:`, ...lines.map((line) => `  ${line}`)];
    const links = (labels: string[]): string[] => labels.map((label) => this.control('link', label));
    return [
      `Page URL: ${SHOP}${path}`,
      `Page Title: ${title}`,
      ...section('banner', [this.control('searchbox', 'Search'), this.control('link', 'Basket'), `- text: ${this.basket.length} in the basket`, ...links(DEPARTMENTS.flatMap((department) => SHELVES.map((shelf) => `${department}: ${shelf}`)))]),
      ...section('main', [`- heading "${title}"`, ...main]),
      ...section('contentinfo', links(FOOTER)),
    ].join('\n');
  }

  /** `open` is called after the reference is read, since a new page renumbers them. */
  act(name: string, element: string, open: () => string, text?: string): Call {
    return { name, input: { element, ref: this.refs.get(element), text }, output: open() };
  }

  listing({ name, code, price }: Product): string[] {
    const rating = `${this.random.between(31, 49) / 10} stars from ${this.random.between(4, 380)} reviews`;
    return ['- listitem:', `  ${this.control('link', name)}`, `  - text: ${code}, ${pounds(price)}, ${rating}`, `  - paragraph: ${this.random.sample(FEATURES, 3).join(' ')}`,
      ...[this.control('img', `Photograph of ${name}`), this.control('checkbox', `Compare ${name}`), this.control('button', `Save ${name} for later`)].map((line) => `  ${line}`)];
  }

  productPage({ name, code, price, isInStock }: Product): string {
    const { random } = this;
    return this.snapshot(`/products/${code}`, name, [
      `- text: ${code}, ${pounds(price)}`,
      isInStock ? this.control('button', 'Add to basket') : `- alert: Out of stock for ${random.between(5, 14)} weeks`,
      ...['Width', 'Depth', 'Height', 'Packed width', 'Packed height'].map((side) => `- row "${side} ${random.between(12, 160) * 10} mm"`),
      ...Array.from({ length: random.between(8, 16) }, () => `- article: ${random.between(3, 5)} stars. ${random.sample(OPINIONS, 2).join(' ')}`),
    ]);
  }

  basketPage(): string {
    const rows = this.basket.flatMap(({ name, code, price }) => [`- row "${name}, ${code}, ${pounds(price)}"`, `  ${this.control('button', `Remove ${name}`)}`]);
    return this.snapshot('/basket', 'Your basket', [...rows, `- text: Total ${this.total}`, this.control('button', 'Place order')]);
  }

  get total(): string {
    return pounds(this.basket.reduce((sum, { price }) => sum + price, 0));
  }

  buy(kind: string): void {
    const { log, random } = this;
    const products = RANGES.map((range) => ({ name: `${range} ${kind}`, code: `SKU-${random.between(100_000, 999_999)}`, price: random.between(40, 520) - 0.01, isInStock: random.chance(0.6) }));
    const byPrice = products.toSorted((a, b) => a.price - b.price);
    const search = (): Call => this.act('browser_type', 'Search', () => this.snapshot(`/search?q=${encodeURIComponent(kind)}`, `Results for ${kind}`, products.flatMap((product) => this.listing(product))), kind);
    for (const [rank, product] of byPrice.entries()) {
      log.agent(rank === 0 ? `Looking for a ${kind}.` : 'That one is out of stock, so back to the results.', search());
      log.agent('', this.act('browser_click', product.name, () => this.productPage(product)));
      if (!product.isInStock) continue;
      this.basket.push(product);
      this.runnersUp.push(byPrice[rank + 1]);
      return log.agent(`${product.name} is the cheapest in stock, at ${pounds(product.price)}.`, this.act('browser_click', 'Add to basket', () => this.basketPage()));
    }
  }

  /** Goes back to a product that was only ever seen in a list of results. */
  reconsider(position: number): void {
    const [chosen, other] = [this.basket[position], this.runnersUp[position]];
    this.log.user(`Somebody has doubts about the ${chosen.name}. What was the next cheapest, and could we get it?`);
    this.log.agent('', { name: 'browser_navigate', input: { url: `${SHOP}/products/${other.code}` }, output: this.productPage(other) });
    this.log.agent(`The ${other.name}, at ${pounds(other.price)}. It is ${other.isInStock ? 'in stock' : 'out of stock'}. I have left the basket as it is.`);
    this.log.user('Leave it, and carry on with the list.');
  }

  record(): Transcript {
    const { log } = this;
    log.user(`We are fitting out a new office. On ${SHOP}, put the cheapest one in stock of each of these in the basket: ${WANTED.join(', ')}. Stop after every four so that I can look.`);
    log.agent('', { name: 'browser_navigate', input: { url: SHOP }, output: this.snapshot('/', 'Office supplies', []) });
    for (const [done, kind] of WANTED.entries()) {
      if (done > 0 && done % 4 === 0) {
        log.agent(`That makes ${done}, and the basket comes to ${this.total}.`);
        log.pause(this.random.between(4, 25));
        this.reconsider(done - 4);
      }
      this.buy(kind);
    }
    log.agent(`All ${WANTED.length} are in the basket, which comes to ${this.total}. Shall I order?`);
    log.user('Yes, place the order.');
    const order = `PO-${this.random.between(100_000, 999_999)}`;
    log.agent('', this.act('browser_click', 'Place order', () => this.snapshot('/orders/latest', 'Thank you', [`- text: Order ${order} is confirmed`])));
    log.agent([`Order ${order} is placed:`, ...this.basket.map(({ name, code, price }) => `- ${name}, ${code}, ${pounds(price)}`)].join('\n'));
    return log.transcript;
  }
}

export const browserRun = (): Transcript => new BrowserRun().record();
