// Rules that several formats share.
import { takesBreakpoints } from './models.mjs';

export const listOf = (value) => (Array.isArray(value) ? value : []);
export const isBlank = (text) => typeof text !== 'string' || text.trim() === '';
export const partsOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : listOf(content));

/** Anthropic's limits on `cache_control`, given every marker in request order: tools, system, messages. */
export function* markerBudget(markers) {
  const placed = markers.filter(Boolean);
  if (placed.length > 4) yield `marker_count: ${placed.length} cache markers, and 4 are allowed`;
  if (placed.some((marker) => marker.type !== 'ephemeral' || ![undefined, '5m', '1h'].includes(marker.ttl))) {
    yield 'marker_shape: a cache marker is not ephemeral with a lifetime of 5m or 1h';
  }
  const lifetimes = placed.map((marker) => marker.ttl ?? '5m');
  if (lifetimes.includes('5m') && lifetimes.lastIndexOf('1h') > lifetimes.indexOf('5m')) yield 'marker_order: a 1h marker follows a 5m marker';
}

/** OpenAI's limits on one `prompt_cache_breakpoint`. */
export function* breakpoint(marker, markable, model, at) {
  if (marker == null) return;
  if (!markable) yield `unmarkable: a breakpoint in ${at} is not on an input part`;
  if (marker.mode !== 'explicit') yield `marker_shape: a breakpoint in ${at} is not explicit`;
  if (model && !takesBreakpoints(model)) yield `marker_unsupported: ${model} takes no breakpoints (${at})`;
}

export function* unanswered(open, before) {
  for (const id of open.keys()) yield `unanswered_call: ${id} has no result before ${before}`;
  open.clear();
}
