// Writes src/base/models/listed.txt, the windows and prices of models, from two public lists (both MIT).
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root, run } from './shell.mjs';

/**
 * @typedef {{ input: number, read: number, write: number, output: number }} Prices
 * @typedef {{ above: number, input: number, output: number }} Tier
 * @typedef {{ provider: string, id: string, isCurrent?: boolean, window?: number, prices?: Prices, tier?: Tier }} Listing
 * @typedef {{ name: string, window?: number, prices?: Prices, tier?: Tier }} Row
 */

/** pi-ai drops a model when its maker retires it, though other hosts go on serving it. Older releases still have those. */
const PI_AI_RELEASES = ['latest', '1.5.2', '0.85.1', '0.74.0'];
const MAKERS = ['anthropic', 'openai', 'google', 'xai', 'mistral', 'deepseek', 'moonshotai', 'zai', 'minimax', 'meta', 'xiaomi'];
const HOSTS = ['azure', 'google-vertex', 'groq', 'openrouter', 'qwen-token-plan', 'cerebras', 'amazon-bedrock', 'cloudflare-workers-ai'];
/** The providers of genai-prices, by their names in pi-ai. */
const GENAI_PROVIDERS = { 'openai': 'openai', 'anthropic': 'anthropic', 'google': 'google', 'x-ai': 'xai', 'moonshotai': 'moonshotai', 'deepseek': 'deepseek' };
const ROUTED_MAKERS = /^~?(anthropic|openai|google|x-ai|mistralai|deepseek|moonshotai|z-ai|qwen|meta|meta-llama|minimax|amazon|cohere|xiaomi)\/[^:]+$/;
const NOT_CHAT = /embedding|tts|transcribe|realtime|image|banana|live|computer-use|^ft:|^auto$/;
/** What `is_tag` in src/base/models/name.rs lets follow a name. A single word such as `chat` is no name. */
const TAGS = /(?<=-.*|\d)(-(\d\d-\d{4}|\d{3,}(-\d\d)*|latest|preview(-\d+)*|v[12]|instruct|it))+$/;
const BEDROCK_ID = /^(?:(global|us-gov|[a-z]{2}|apac)\.)?(?:(?=deepseek)|[a-z]+\.)(.+?)(?:-1:0|:\d)?$/;

const folder = mkdtempSync(join(tmpdir(), 'models-'));

/** @type {(spec: string, entry: string) => Promise<{ module: any, source: string }>} */
async function load(spec, entry) {
  const into = mkdtempSync(join(folder, 'package-'));
  run('npm', ['pack', '--silent', spec], { cwd: into, stdio: ['ignore', 'ignore', 'inherit'] });
  run('tar', ['xzf', ...readdirSync(into)], { cwd: into });
  const { name, version } = JSON.parse(readFileSync(join(into, 'package/package.json'), 'utf8'));
  return { module: await import(pathToFileURL(join(into, 'package', entry)).href), source: `${name}@${version}` };
}

/**
 * A list gives 0 for a cache price that does not apply, and for the prices of a flat-rate plan.
 * @type {(input?: number, read?: number, write?: number, output?: number) => Prices | undefined}
 */
const pricesOf = (input, read, write, output) => (input && output ? { input, read: read || input, write: write || input, output } : undefined);

/** @type {(models: any) => Listing[]} */
function fromPiAi(models) {
  return [...MAKERS, ...HOSTS].flatMap((provider) => Object.values(models[provider] ?? {}).map(({ id, contextWindow, cost }) => {
    const [tier] = cost.tiers ?? [];
    // Where OpenAI's prices rise past a size, pi-ai gives that size as the window. Another listing has the real one.
    const isUnderstated = id.includes('gpt-') && contextWindow === 272_000;
    return {
      provider,
      id,
      window: isUnderstated ? undefined : contextWindow,
      prices: pricesOf(cost.input, cost.cacheRead, cost.cacheWrite, cost.output),
      tier: tier && { above: tier.inputTokensAbove, input: tier.input / cost.input, output: tier.output / cost.output },
    };
  }));
}

/** @type {(genai: any) => Listing[]} */
function fromGenaiPrices(genai) {
  return Object.entries(GENAI_PROVIDERS).flatMap(([providerId, provider]) =>
    genai.findProvider({ providerId }).models.map((/** @type {any} */ model) => {
      const prices = Array.isArray(model.prices) ? model.prices.at(-1).prices : model.prices;
      const [input, read, write, output] = ['input', 'cache_read', 'cache_write', 'output'].map((kind) => prices[`${kind}_mtok`]);
      const base = (/** @type {any} */ price) => price?.base ?? price;
      const [step] = input?.tiers ?? [];
      return {
        provider,
        id: model.id,
        window: model.context_window,
        prices: pricesOf(base(input), base(read), base(write), base(output)),
        tier: step && { above: step.start, input: step.price / input.base, output: (output.tiers?.[0].price ?? base(output)) / base(output) },
      };
    }));
}

/** @type {(name: string) => string} */
const keyOf = (name) => name.replace(/[._]/g, '-');

/**
 * The model's own name, and the host whose spelling it has. Groq and OpenRouter spell alike.
 * @type {(listing: Listing) => { host: string, name: string }}
 */
function spellingOf({ provider, id }) {
  const name = id.toLowerCase().split('/').at(-1) ?? '';
  if (provider === 'cloudflare-workers-ai') return { host: 'cf:', name };
  if (provider !== 'amazon-bedrock') return { host: id.includes('/') ? 'routed:' : '', name };
  const [, region, model = name] = BEDROCK_ID.exec(name) ?? [];
  return { host: region === 'global' ? 'global:' : 'aws:', name: model.replace(/^deepseek\./, 'deepseek-') };
}

/** @type {(listing: Listing) => boolean} */
const isWanted = ({ provider, id }) =>
  !NOT_CHAT.test(id) && !id.startsWith('us-gov.') && (provider !== 'openrouter' || ROUTED_MAKERS.test(id));

/**
 * The first listing of a name decides, and later ones fill its gaps.
 * @type {(rows: Map<string, Row>, name: string, listing: Omit<Row, 'name'>) => void}
 */
function add(rows, name, { window, prices, tier }) {
  const row = rows.get(keyOf(name)) ?? { name };
  rows.set(keyOf(name), { ...row, window: row.window ?? window, ...(row.prices ? {} : { prices, tier }) });
}

/** @type {(listings: Listing[]) => Map<string, Row>} */
function tabulate(listings) {
  /** @type {Map<string, Row>} */
  const rows = new Map();
  const spelled = listings.filter(isWanted).map((listing) => ({ ...listing, ...spellingOf(listing) }));
  // Workers AI's windows are its own, and often far smaller.
  const general = spelled.filter(({ host }) => host !== 'cf:');
  for (const listing of general.filter(({ host }) => host === '' || host === 'routed:')) add(rows, listing.name, listing);
  for (const listing of general) add(rows, listing.name.replace(TAGS, ''), listing);
  for (const listing of spelled.filter(({ host }) => host !== '' && host !== 'routed:')) {
    add(rows, listing.host + (listing.host === 'cf:' ? listing.name : listing.name.replace(TAGS, '')), listing);
  }
  // A router's prices change with its cheapest host, so the maker's stay. A smaller window must not be missed.
  for (const { provider, host, name, window, isCurrent } of spelled) {
    const own = rows.get(`routed:${keyOf(name)}`) ?? rows.get(keyOf(name));
    if (host !== 'routed:' || !(isCurrent || provider === 'groq') || !window || window > (own?.window ?? 0) * 0.9) continue;
    rows.set(`routed:${keyOf(name)}`, { ...own, name: host + name, window });
  }
  return rows;
}

/** @type {(row: Row | undefined) => string} */
function figures(row) {
  const { input, read, write, output } = row?.prices ?? {};
  const all = [row?.window, input, read, write, output, row?.tier?.above, row?.tier?.input, row?.tier?.output];
  return all.filter((figure) => figure !== undefined).map((figure) => Number(figure.toFixed(4))).join(' ');
}

/** @type {(rows: Map<string, Row>) => string[]} */
function lines(rows) {
  // A dated or a host's spelling needs no row if the plain name gives the same.
  const plainName = (/** @type {string} */ key) => (key.includes(':') ? key.replace(/^\w+:/, '') : key.replace(TAGS, ''));
  const isImplied = (/** @type {string} */ key) =>
    !key.startsWith('cf:') && plainName(key) !== key && figures(rows.get(plainName(key))) === figures(rows.get(key));
  const kept = [...rows].filter(([key, row]) => row.window && !isImplied(key));
  return kept.toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => `${row.name} ${figures(row)}`);
}

const releases = [];
for (const release of PI_AI_RELEASES) releases.push(await load(`@earendil-works/pi-ai@${release}`, 'dist/models.generated.js'));
const genai = await load('@pydantic/genai-prices@latest', 'dist/index.js');
rmSync(folder, { recursive: true });

const [current = [], ...earlier] = releases.map(({ module }) => fromPiAi(module.MODELS));
const listings = [...current.map((listing) => ({ ...listing, isCurrent: true })), ...fromGenaiPrices(genai.module), ...earlier.flat()];
// A maker's own figures come before any host's, however old they are.
const byMakers = Object.groupBy(listings, ({ provider }) => (MAKERS.includes(provider) ? 'makers' : 'hosts'));
const table = lines(tabulate([...(byMakers.makers ?? []), ...(byMakers.hosts ?? [])]));
const sources = [...releases, genai].map(({ source }) => source).join(', ');
writeFileSync(join(root, 'src/base/models/listed.txt'), `# Written by scripts/models.mjs from ${sources}\n${table.join('\n')}\n`);
console.log(`${table.length} rows`);
