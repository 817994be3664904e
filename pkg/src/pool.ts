// Nobody frees a compactor, and finalizers may never run in a Worker. So WebAssembly memory is a cache: the
// least recently used engines are saved as state and freed, and rebuilt if their compactor is used again.
import type { Engine } from '../wasm/engine/engine.js';

const MAX_ENGINES = 256;
const MAX_BYTES = 24 * 1024 * 1024;

/** Holds nothing of the caller's but a tokenizer, so that a dropped compactor's history can be collected. */
export interface Slot {
  engine: Engine | undefined;
  saved: string | undefined;
  bytes: number;
  /** Calls in progress, which keep the engine alive. */
  users: number;
}

/** From the least recently used. */
const live = new Set<Slot>();
let newest: Slot | undefined;
let bytes = 0;

/** Marks a slot as just used, and frees others if there are too many. */
export function touch(slot: Slot, size: number): void {
  if (slot !== newest) {
    live.delete(slot);
    live.add((newest = slot));
  }
  bytes += size - slot.bytes;
  slot.bytes = size;
  if (live.size <= MAX_ENGINES && bytes <= MAX_BYTES) return;
  for (const oldest of live) {
    if (live.size <= MAX_ENGINES && bytes <= MAX_BYTES) break;
    if (oldest === slot || oldest.users > 0) continue;
    oldest.saved = oldest.engine?.state();
    oldest.engine?.free();
    oldest.engine = undefined;
    bytes -= oldest.bytes;
    oldest.bytes = 0;
    live.delete(oldest);
  }
}
