// A research agent compares made-up databases: long pages, short notes, and a report that cites early sources.
import type { Transcript } from 'context-compactor/replay';
import { Random } from './random.ts';
import { Recorder, type Call } from './recorder.ts';

const PRODUCTS = ['AlderDB', 'Basalt', 'Cirrostore', 'Dunlin', 'Eskerbase'];
const TOPICS = [
  { name: 'ingest rate', measure: 'sustained ingest', unit: 'thousand rows a second', range: [180, 2400] },
  { name: 'query latency', measure: 'p99 latency of a one-day rollup', unit: 'ms', range: [40, 1900] },
  { name: 'storage size', measure: 'space for a billion rows', unit: 'MB', range: [900, 9800] },
  { name: 'failover', measure: 'time to accept writes after losing a node', unit: 'seconds', range: [4, 240] },
];
const SITES = ['bench.example.org', 'ops-notes.example.net', 'papers.example.org', 'forum.example.com', 'vendor.example.com'];
const SECTIONS = ['Set-up', 'Workload', 'Method', 'Tuning', 'Warm-up', 'Observations', 'Surprises', 'Failure cases', 'Operations', 'Upgrades', 'Cost', 'Threats to validity', 'Related work', 'Comments'];
const PARTS = ['write-ahead log', 'block cache', 'series index', 'query planner', 'replication stream', 'merge scheduler', 'retention job', 'client pool'];
const CONDITIONS = ['late data arrived out of order', 'one replica was rebuilding', 'tag cardinality doubled', 'a backup was running', 'the disks passed 80% full', 'dashboards refreshed together'];

const SYSTEM = `You are a research agent. Search, read the sources in full, and save a note for each finding with its address and an exact quotation.
Prefer measurements to claims, say when sources disagree, and never cite a page that you have not opened.`;

type Topic = (typeof TOPICS)[number];

interface Finding {
  product: string;
  topic: Topic;
  url: string;
  figure: number;
  page: Call;
}

function sentence(random: Random, product: string): string {
  const [part, other] = random.sample(PARTS, 2);
  const [condition, number] = [random.pick(CONDITIONS), random.between(3, 96)];
  return random.pick([
    `When ${condition}, the ${part} used about ${number}% more memory than it did at rest.`,
    `We left the ${part} at its defaults, because changing it also moved the behaviour of the ${other}.`,
    `${product} reports the state of the ${part} every ${number} seconds, which is too coarse to show short stalls.`,
    `In ${number} of our runs the ${other} fell behind once ${condition}, and it recovered without help.`,
    `The manual suggests giving the ${part} its own disk, although we saw little difference below ${number} clients.`,
    `An earlier release blocked on the ${part} whenever ${condition}; we could not reproduce that here.`,
    `Each configuration ran for ${number} hours, and we discarded the time that the ${other} needed to settle.`,
    `Operators should watch the ${part} first, since trouble there reaches the ${other} within ${number} minutes.`,
  ]);
}

class ResearchRun {
  readonly random = new Random(37);
  readonly findings: Finding[] = [];
  readonly log = new Recorder(
    {
      format: 'openai-responses',
      model: 'gpt-5.6-terra',
      system: SYSTEM,
      tools: {
        web_search: ['Searches the web.', 'query'],
        fetch_page: ['Gives the text of a page.', 'url'],
        save_note: ['Saves a finding.', 'url', 'quotation'],
        write_file: ['Writes a file.', 'path', 'content'],
      },
    },
    this.random,
  );

  prose(product: string, sentences: number): string {
    return Array.from({ length: sentences }, () => sentence(this.random, product)).join(' ');
  }

  page(url: string, product: string, topic: Topic, result: string): Call {
    const { random } = this;
    const sections = SECTIONS.filter(() => random.chance(0.7)).map((heading) => `## ${heading}\n${this.prose(product, random.between(6, 16))}`);
    sections.splice(random.between(2, sections.length), 0, `## Results\n${result}\n${this.prose(product, 4)}`);
    return { name: 'fetch_page', input: { url }, output: [`# Notes on ${product}: ${topic.name}`, ...sections].join('\n\n') };
  }

  study(product: string, topic: Topic): void {
    const { log, random } = this;
    const urls = random.sample(SITES, SITES.length).map((site) => `https://${site}/${random.between(2024, 2026)}/${product.toLowerCase()}-${topic.name.replace(' ', '-')}-${random.hex(5)}`);
    const results = urls.map((url, rank) => `${rank + 1}. ${url}\n   ${this.prose(product, 2)}`).join('\n');
    log.agent('', { name: 'web_search', input: { query: `${product} ${topic.name} independent benchmark` }, output: results });
    const [first, url] = urls.filter((found) => !found.includes('//vendor.'));
    const isDeadEnd = random.chance(0.5);
    if (isDeadEnd) log.agent('', this.page(first, product, topic, 'The cluster was shared with other work, so we are not publishing figures.'));
    const figure = random.between(topic.range[0], topic.range[1]);
    const quotation = `On ${random.between(3, 9)} nodes running ${product} ${random.between(2, 7)}.${random.between(0, 14)}, the ${topic.measure} was ${figure} ${topic.unit}.`;
    const page = this.page(url, product, topic, quotation);
    log.agent(isDeadEnd ? 'That page gives no figures. Trying the next independent source.' : '', page);
    log.agent(`${product}: ${figure} ${topic.unit}, measured by a third party.`, { name: 'save_note', input: { url, quotation }, output: `Saved note ${this.findings.length + 1}.` });
    this.findings.push({ product, topic, url, figure, page });
  }

  recheck(): void {
    const { product, topic, figure, page } = this.random.pick(this.findings.slice(0, -PRODUCTS.length));
    this.log.user(`The ${topic.name} figure for ${product} surprised the team. Could you check it against the source?`);
    this.log.agent('', page);
    this.log.agent(`The page does say ${figure} ${topic.unit}. It is a single source, so I would treat it as indicative.`);
  }

  rows(topic: Topic): string[] {
    return this.findings.filter((finding) => finding.topic === topic).map(({ product, figure, url }) => `- ${product}: ${figure} ${topic.unit} (${url})`);
  }

  record(): Transcript {
    const { log, random } = this;
    log.user(`We must choose a time-series database for 40 TB of sensor data. Compare ${PRODUCTS.join(', ')}. Never use a vendor's own benchmark, and give the address of every figure. Begin with ${TOPICS[0].name}.`);
    for (const [done, topic] of TOPICS.entries()) {
      if (done > 0) log.pause(done === 2 ? 95 : random.between(3, 9));
      if (done > 1) this.recheck();
      if (done > 0) log.user(`Useful. Now do the same for ${topic.name}.`);
      for (const product of PRODUCTS) this.study(product, topic);
      log.agent([`Here is the ${topic.measure}. The clusters differ in size, so small gaps mean little.`, ...this.rows(topic)].join('\n'));
    }
    log.user('Please put it all in one report.');
    const content = TOPICS.flatMap((topic) => [`## ${topic.name}`, ...this.rows(topic), '']).join('\n');
    log.agent('', { name: 'write_file', input: { path: 'report.md', content }, output: 'Wrote report.md.' });
    log.agent(`report.md has all ${this.findings.length} figures with their sources. None comes from a vendor.`);
    return log.transcript;
  }
}

export const researchRun = (): Transcript => new ResearchRun().record();
