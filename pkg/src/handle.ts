// One compactor's engine, which is built again from its state whenever the pool or a trap has taken it.
import type { Engine } from '../wasm/engine/engine.js';
import { CompactorError } from './errors.js';
import { isTrap } from './instance.js';
import { engineModule } from './module.js';
import { touch, type Slot } from './pool.js';

type Build = (Built: typeof Engine, state: string | undefined) => Engine;

export class EngineHandle {
  readonly #slot: Slot;
  readonly #build: Build;

  constructor(state: string | undefined, build: Build) {
    this.#slot = { engine: undefined, address: 0, saved: state, isBehind: false, bytes: 0, users: 0 };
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
    const engine = this.#build(Built, slot.saved);
    slot.address = engine.address();
    touch(slot, 0);
    return (slot.engine = engine);
  }
}
