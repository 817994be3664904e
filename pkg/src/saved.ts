// A state on its way into or out of the engine. The ledger's text (`src/state/ledger.rs`) goes beside the JSON: it is
// most of a store's state, and escaping it would be most of a turn.
import type { Engine } from '../wasm/engine/engine.js';
import { isObject, storedText } from './options.js';
import { Tape } from './tape.js';
import type { CompactorState } from './types.js';

export interface Saved {
  json: string;
  text?: string;
}

const MAX_CHARACTERS = 256e6;

export function savedFrom(state: unknown): Saved | undefined {
  const ledger = isObject(state) && state.ledger;
  if (isObject(ledger) && typeof ledger.text === 'string') {
    return { json: storedText('state', { ...(state as object), ledger: { ...ledger, text: '' } }) as string, text: ledger.text };
  }
  const json = storedText('state', state);
  return json === undefined ? undefined : { json };
}

export function tapeOf(saved: Saved | undefined): Uint8Array {
  return new Tape('invalid_state', '`state`', MAX_CHARACTERS).write(saved?.json).write(saved?.text).take();
}

/** `last` is what the engine was built from, or what was last taken from it. */
export function save(engine: Engine, last: Saved | undefined): Saved {
  return { json: engine.state(), text: engine.newLedgerText() ?? last?.text };
}

export function stateOf({ json, text }: Saved): CompactorState {
  const state = JSON.parse(json);
  if (state.ledger) state.ledger.text = text;
  return state;
}
