// Reads a message of any format for the checks, by the names of its fields.
import { tagsIn } from '../conversations/content.mjs';
import { countText, sum } from './count.mjs';

const MARKERS = new Set(['cache_control', 'prompt_cache_breakpoint', 'cacheControl', 'promptCacheBreakpoint']);
const MARKER_HOLDERS = new Set(['providerOptions', 'providerMetadata', 'callProviderMetadata', 'resultProviderMetadata', 'anthropic', 'openai']);
const REASONING = new Set(['thinking', 'redacted_thinking', 'reasoning']);
const TEXTS = new Set(['text', 'content', 'output', 'value', 'errorText']);
const ARGUMENTS = new Set(['input', 'args', 'arguments']);
const OPAQUE = new Set(['data', 'url', 'image', 'image_url', 'payload', 'encrypted_content', 'encryptedContent', 'thoughtSignature', 'reasoning_content']);

const PNG = /^(data:image\/png;base64,)?iVBORw0KGgo/;

const isObject = (value) => typeof value === 'object' && value !== null;
const isPlainText = (parts) => parts.length === 1 && ['text', 'input_text'].includes(parts[0].type) && Object.keys(parts[0]).length === 2;
export const isReasoning = (part) => REASONING.has(part.type) || part.thought === true;

/** A copy without cache markers. A marker turns a string into one text part, so that is undone too. */
export function unmarked(value) {
  if (!isObject(value)) return value;
  if (Array.isArray(value)) return value.map(unmarked);
  const copy = {};
  for (const key in value) {
    if (MARKERS.has(key)) continue;
    const inner = unmarked(value[key]);
    if (MARKER_HOLDERS.has(key) && Object.keys(inner ?? {}).length === 0) continue;
    copy[key] = (key === 'content' || key === 'output') && Array.isArray(inner) && isPlainText(inner) ? inner[0].text : inner;
  }
  return copy;
}

export const countMarkers = (value) => JSON.stringify(value).match(new RegExp(`"(${[...MARKERS].join('|')})":\\{`, 'g'))?.length ?? 0;

/** Every string in a value. */
export const stringsIn = (value) => (typeof value === 'string' ? [value] : isObject(value) ? Object.values(value).flatMap(stringsIn) : []);

function collect(node, view, inResult) {
  if (isReasoning(node)) return view.sealed.push(JSON.stringify(node));
  for (const key in node) {
    const value = node[key];
    if (ARGUMENTS.has(key) && !inResult) {
      view.sealed.push(JSON.stringify(value));
      view.texts.push(...stringsIn(value));
    } else if (typeof value === 'string') {
      if (OPAQUE.has(key)) view.sealed.push(value);
      else if (inResult || TEXTS.has(key)) view.texts.push(value);
    } else if (isObject(value) && key !== 'metadata') {
      const isJson = key === 'response' || (key === 'value' && node.type?.endsWith('json')) || (key === 'output' && 'state' in node);
      collect(value, view, inResult || isJson);
    }
  }
}

/**
 * `plain` is the message without markers and `bytes` its JSON. `texts` is what the model reads, reasoning aside.
 * `sealed` must be sent whole or not at all. `tokens` leaves out media and framing, so no provider counts fewer.
 */
export function viewOf(message) {
  const plain = unmarked(message);
  const bytes = JSON.stringify(plain);
  const view = { plain, bytes, tags: tagsIn(bytes), texts: [], sealed: [], tokens: 0 };
  collect(plain, view, false);
  view.tokens = sum(view.texts, countText);
  view.images = view.sealed.filter((value) => PNG.test(value)).length;
  return view;
}
