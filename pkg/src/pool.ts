// Nobody frees a compactor, and finalizers may never run in a Worker. So WebAssembly memory is a cache: the
// least recently used engines are saved as state and freed, and rebuilt if their compactor is used again.
import type * as bindings from '../wasm/engine/engine.js';
import type { Salvage } from './instance.js';
import { save, type Saved } from './saved.js';

const MAX_ENGINES = 256;
const MAX_BYTES = 24 * 1024 * 1024;

/** Holds nothing of the caller's but a tokenizer, so that a dropped compactor's history can be collected. */
export interface Slot {
  engine: bindings.Engine | undefined;
  /** Where the engine is in WebAssembly memory, to reach it after a trap. */
  address: number;
  /** The state that the engine was, or will be, built from. */
  saved: Saved | undefined;
  /** The engine has not been used since `saved` was taken from it. */
  isSaved: boolean;
  /** A trap took the engine, so `saved` is out of date. */
  isBehind: boolean;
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
    const { engine } = oldest;
    if (engine && !oldest.isSaved) oldest.saved = save(engine, oldest.saved);
    vacate(oldest);
    engine?.free();
  }
}

function vacate(slot: Slot): void {
  slot.engine = undefined;
  bytes -= slot.bytes;
  slot.bytes = 0;
  live.delete(slot);
  if (slot === newest) newest = undefined;
}

/** Saves every engine of an instance that has trapped, so that nothing holds on to its memory. */
export function rescueAll(salvage: Salvage<typeof bindings>): void {
  for (const slot of live) {
    const { engine, address } = slot;
    const state = engine && salvage(({ rescue }) => rescue(address));
    if (state !== undefined) slot.saved = { json: state };
    slot.isBehind = engine !== undefined && state === undefined;
    vacate(slot);
    // This makes room for saving the next, and calls off the finalizer.
    salvage(() => engine?.free());
  }
}
