// A trap (a panic, or running out of memory or stack) stops Rust in mid-step and frees nothing. So the instance
// in which one happens is given up, and the next call gets a fresh one.
import { CompactorError, typed } from './errors.js';

/** What `scripts/build.mjs` makes of a module's generated bindings: a private copy of them, for one instance. */
export type Glue<Exports> = () => Exports & { initSync(options: { module: WebAssembly.Module }): unknown };

/** Runs one last piece of work in an instance that has trapped. Gives `undefined` if that fails too. */
export type Salvage<Exports> = <T>(work: (exports: Exports) => T) => T | undefined;

type Source = BufferSource | WebAssembly.Module | (() => BufferSource);

interface Running<Exports> {
  exports: Exports;
  /** Forgets the frames that a trap left on Rust's stack. */
  resetStack(): void;
}

/** Firefox has an error of its own for it. */
const isOutOfStack = (thrown: unknown): boolean => thrown instanceof RangeError || (thrown instanceof Error && thrown.name === 'InternalError');

export const isTrap = (thrown: unknown): thrown is Error => thrown instanceof WebAssembly.RuntimeError || isOutOfStack(thrown);

export class Instance<Exports> {
  readonly #glue: Glue<Exports>;
  #module: Source;
  readonly #beforeReplacing: ((salvage: Salvage<Exports>) => void) | undefined;
  #running: Running<Exports> | undefined;
  #hasTrapped = false;
  /** Calls nest when a caller's tokenizer or `pin` uses a compactor. */
  #depth = 0;

  constructor(glue: Glue<Exports>, module: Source, beforeReplacing?: (salvage: Salvage<Exports>) => void) {
    this.#glue = glue;
    this.#module = module;
    this.#beforeReplacing = beforeReplacing;
    // Unpacking would hold up a page that imports the package long before it has a conversation.
    if (typeof module !== 'function') this.#running = this.#start();
  }

  /** Runs `work`, which must not await. The module's errors and traps come out as `CompactorError`s. */
  run<T>(work: (exports: Exports) => T): T {
    // Not at the trap itself, where there may be no stack left to save anything with.
    if (this.#hasTrapped && this.#depth === 0) this.#giveUp();
    this.#depth++;
    try {
      return work((this.#running ??= this.#start()).exports);
    } catch (thrown) {
      // Set first, since even the test may run out of stack.
      const hadTrapped = this.#hasTrapped;
      this.#hasTrapped = true;
      if (!isTrap(thrown)) {
        this.#hasTrapped = hadTrapped;
        throw typed(thrown);
      }
      const message = `The WebAssembly module stopped (${thrown.message}): it ran out of memory or stack, or met a bug of ours. Only this call failed.`;
      throw new CompactorError('internal', message, { cause: thrown });
    } finally {
      this.#depth--;
    }
  }

  #start(): Running<Exports> {
    const source = typeof this.#module === 'function' ? this.#module() : this.#module;
    const module = (this.#module = source instanceof WebAssembly.Module ? source : new WebAssembly.Module(source));
    const exports = this.#glue();
    const { __stack_pointer: pointer } = exports.initSync({ module }) as { __stack_pointer: WebAssembly.Global };
    const top = pointer.value;
    return { exports, resetStack: () => void (pointer.value = top) };
  }

  #giveUp(): void {
    const trapped = this.#running;
    if (trapped) {
      this.#beforeReplacing?.((work) => {
        try {
          trapped.resetStack();
          return work(trapped.exports);
        } catch (thrown) {
          // The next call tries again, from wherever it is made.
          if (isOutOfStack(thrown)) throw thrown;
          return undefined;
        }
      });
    }
    this.#running = undefined;
    this.#hasTrapped = false;
  }
}
