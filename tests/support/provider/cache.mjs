import { hash } from 'node:crypto';

const MIN_TOKENS = 1024;
const LOOK_BACK = 20;
const MEDIA_TOKENS = 100;
const isMarker = (key) => key === 'cache_control' || key === 'prompt_cache_breakpoint';

/** The synthetic tokenizer: four characters to a token. */
function tokensOf(value, key = '') {
  if (isMarker(key) || key === 'signature') return 0;
  if (typeof value === 'string') return key === 'data' || value.startsWith('data:') ? MEDIA_TOKENS : Math.ceil(value.length / 4);
  return Object.entries(value ?? {}).reduce((sum, [name, child]) => sum + tokensOf(child, name), 0);
}

/** For each block, the request up to and including it. Thinking is left out of the digest, as dropping it is allowed. */
export function prefixesOf(model, blocks) {
  let [digest, tokens] = [model, 0];
  return blocks.map((block) => {
    const before = digest;
    if (block.type !== 'thinking') digest = hash('sha1', digest + JSON.stringify(block, (key, value) => (isMarker(key) ? undefined : value)));
    tokens += tokensOf(block);
    return { block, before, digest, tokens };
  });
}

export class PromptCache {
  #stored = new Set();

  #longest = (prefixes) => prefixes.findLast(({ digest }) => this.#stored.has(digest))?.tokens ?? 0;

  #store(prefixes) {
    const long = prefixes.filter(({ tokens }) => tokens >= MIN_TOKENS);
    for (const { digest } of long) this.#stored.add(digest);
    return long.at(-1)?.tokens ?? 0;
  }

  /** Anthropic: only marked prefixes are stored, and each marker looks a short way back for one. */
  useMarked(prefixes) {
    const marks = [...prefixes.keys()].filter((index) => prefixes[index].block.cache_control);
    const cached = Math.max(0, ...marks.map((index) => this.#longest(prefixes.slice(Math.max(0, index + 1 - LOOK_BACK), index + 1))));
    return { cached, written: Math.max(0, this.#store(marks.map((index) => prefixes[index])) - cached) };
  }

  /** OpenAI: any prefix seen before is a hit. */
  useImplicit(prefixes) {
    const cached = this.#longest(prefixes);
    this.#store(prefixes);
    return { cached, written: 0 };
  }
}
