// One compactor's engine, which is built again from its state whenever the pool or a trap has taken it.
import type { Engine } from '../wasm/engine/engine.js';
import { CompactorError } from './errors.js';
import { isTrap } from './instance.js';
import { engineModule } from './module.js';
import { touch, type Slot } from './pool.js';
import { save, stateOf, tapeOf, type Saved } from './saved.js';
import type { CompactorState } from './types.js';

type Build = (Built: typeof Engine, state: Uint8Array) => Engine;

export class EngineHandle {
  readonly #slot: Slot;
  readonly #build: Build;

  constructor(state: Saved | undefined, build: Build) {
    this.#slot = { engine: undefined, address: 0, saved: state, isSaved: false, isBehind: false, bytes: 0, users: 0 };
    this.#build = build;
  }

  /** To be given to `answer` later. */
  get current(): Engine | undefined {
    return this.#slot.engine;
  }

  use<T>(work: (engine: Engine) => T): T {
    const slot = this.#slot;
    return engineModule.run((bindings) => {
      const engine = slot.engine ?? this.#rebuild(bindings.Engine);
      let isSound = false;
      slot.users++;
      slot.isSaved = false;
      try {
        const result = work(engine);
        isSound = true;
        return result;
      } catch (thrown) {
        isSound = !isTrap(thrown);
        throw thrown;
      } finally {
        slot.users--;
        if (isSound) touch(slot, engine.bytes());
      }
    });
  }

  get state(): CompactorState {
    const slot = this.#slot;
    slot.saved = this.use((engine) => save(engine, slot.saved));
    slot.isSaved = slot.users === 0;
    return stateOf(slot.saved);
  }

  /** Hands an answer to the engine that asked. If a trap has taken that one since, its successor asks again. */
  answer<T>(asker: Engine | undefined, work: (engine: Engine) => T): T | undefined {
    return engineModule.run(() => (this.#slot.engine === asker ? this.use(work) : undefined));
  }

  /** Keeps the pool from freeing the engine until `work` settles. */
  async hold<T>(work: () => Promise<T>): Promise<T> {
    this.#slot.users++;
    try {
      return await work();
    } finally {
      this.#slot.users--;
    }
  }

  #rebuild(Built: typeof Engine): Engine {
    const slot = this.#slot;
    if (slot.isBehind) {
      slot.isBehind = false;
      throw new CompactorError('internal', 'The WebAssembly module stopped, and the newest state of this compactor was lost. It goes on from an earlier one.');
    }
    const engine = this.#build(Built, tapeOf(slot.saved));
    slot.address = engine.address();
    touch(slot, 0);
    return (slot.engine = engine);
  }
}
