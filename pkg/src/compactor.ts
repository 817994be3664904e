// Drives the engine: keeps it in step with the caller's history, and awaits the callbacks that it asks for.
import type { Engine } from '../wasm/engine/engine.js';
import { assemble, recordTexts, type Output, type Shown } from './assemble.js';
import { abortable, ask, describeError } from './callbacks.js';
import { CompactorError } from './errors.js';
import { isTrap } from './instance.js';
import { HistoryMirror, PreambleMirror, checkHistory } from './mirror.js';
import { engineModule } from './module.js';
import { touch, type Slot } from './pool.js';
import { taped } from './tape.js';
import { plainTools } from './tool-set.js';
import type { CompactOptions, Compacted, Compactor, CompactorOptions, Format, Report } from './types.js';

type Ask = { prompt: string; maxTokens: number; messages: Output[]; record: string[] };
type Done = Omit<Report, keyof Shown> & { messages: Output[]; shown?: Shown; prepare?: Ask };
type Step = { step: 'classify'; prompt: string } | ({ step: 'summarize' } & Ask) | { step: 'wait' } | ({ step: 'done' } & Done);

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function checkText(name: string, text: unknown): void {
  if (typeof text !== 'string') throw new CompactorError('invalid_options', `${name} must be a string, not ${typeof text}.`);
}

function jsonOf(name: string, stored: unknown): string | undefined {
  if (stored == null) return undefined;
  try {
    // Functions and symbols have no JSON, and the engine refuses null.
    return JSON.stringify(stored) ?? 'null';
  } catch (cause) {
    throw new CompactorError('invalid_state', `\`${name}\` is not plain JSON: ${describeError(cause)}`, { cause });
  }
}

/** The options as data. Callbacks are only noted, and class instances show the members that matter. */
function plainOptions(options: unknown): unknown {
  if (!isObject(options) || Array.isArray(options)) return options;
  const { tokenizer, background } = options;
  return {
    ...options,
    state: undefined,
    tokenizer: isObject(tokenizer) ? { count: tokenizer.count, vocabulary: tokenizer.vocabulary } : tokenizer,
    background: isObject(background) ? { waitUntil: background.waitUntil } : background,
  };
}

function plainRequest(options: unknown): unknown {
  if (!isObject(options) || Array.isArray(options)) return options;
  const { overflow, signal } = options;
  return {
    ...options,
    system: undefined,
    tools: undefined,
    signal: isObject(signal) ? (typeof signal.addEventListener === 'function' ? {} : 'another object') : signal,
    overflow: overflow == null || overflow === false ? undefined : describeError(overflow),
  };
}

export class WasmCompactor<F extends Format> implements Compactor<F> {
  readonly #options: CompactorOptions<F>;
  readonly #settings: Uint8Array;
  readonly #slot: Slot;
  #history = new HistoryMirror();
  #preamble = new PreambleMirror();
  #shown!: Shown;
  /** The last call that had to wait. Calls run one at a time, so that no summary is bought twice. */
  #busy: Promise<unknown> | undefined;
  #preparing: Promise<void> | undefined;
  /** False until the engine knows of the present call. One that is rebuilt in mid-call, after a trap, starts it again. */
  #hasBegun = false;

  constructor(options: CompactorOptions<F>) {
    this.#settings = taped('`options`', plainOptions(options)).slice();
    this.#options = { ...options, state: undefined };
    this.#slot = { engine: undefined, address: 0, saved: jsonOf('state', options?.state), isBehind: false, bytes: 0, users: 0 };
    this.#use(() => {});
  }

  #use<T>(work: (engine: Engine) => T): T {
    const slot = this.#slot;
    return engineModule.run((bindings) => {
      const engine = slot.engine ?? this.#build(bindings.Engine);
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

  #build(Built: typeof Engine): Engine {
    const slot = this.#slot;
    if (slot.isBehind) {
      slot.isBehind = false;
      throw new CompactorError('internal', 'The WebAssembly module stopped, and the newest state of this compactor was lost. It goes on from an earlier one.');
    }
    const { tokenizer } = this.#options;
    const count = typeof tokenizer?.count === 'function' ? tokenizer.count.bind(tokenizer) : undefined;
    const engine = new Built(this.#settings, count, slot.saved);
    this.#history = new HistoryMirror();
    this.#preamble = new PreambleMirror();
    this.#hasBegun = false;
    slot.address = engine.address();
    touch(slot, 0);
    return (slot.engine = engine);
  }

  /** Hands an answer to the engine that asked. If a trap has taken that one since, its successor asks again. */
  #answer<T>(asker: Engine | undefined, work: (engine: Engine) => T): T | undefined {
    return engineModule.run(() => (this.#slot.engine === asker ? this.#use(work) : undefined));
  }

  #read(engine: Engine, history: unknown, withPins = false): void {
    checkHistory(history);
    const { pin } = this.#options;
    // First, because the caller's function could change the history.
    if (withPins && pin) engine.pin(this.#pinned(history, pin));
    this.#history.sync(history, (from, tape) => engine.read(from, tape));
  }

  #pinned(history: readonly unknown[], pin: (message: unknown, index: number) => boolean): Uint32Array {
    const pinned: number[] = [];
    for (let index = 0; index < history.length; index++) {
      try {
        if (isObject(history[index]) && pin(history[index], index)) pinned.push(index);
      } catch (cause) {
        throw new CompactorError('invalid_options', `\`pin\` threw on history[${index}]: ${describeError(cause)}`, { cause });
      }
    }
    return Uint32Array.from(pinned);
  }

  #step(history: unknown, options: CompactOptions | undefined, isFirst: boolean): Step {
    if (options?.signal?.aborted) throw options.signal.reason;
    return this.#use((engine) => {
      if (isFirst || !this.#hasBegun) engine.begin(taped('`options`', plainRequest(options)), Date.now());
      this.#hasBegun = true;
      this.#read(engine, history, true);
      this.#preamble.sync(options?.system, plainTools(options?.tools), (tape) => engine.readPreamble(tape));
      const step = JSON.parse(engine.step());
      if (step.shown) step.shown.record.text = engine.recordText();
      return step;
    });
  }

  async compact<Message, System = undefined>(history: readonly Message[], options?: CompactOptions<System>): Promise<Compacted<Message, System>> {
    while (this.#busy) await abortable(this.#busy, options?.signal);
    const first = this.#step(history, options, true);
    if (first.step === 'done') return this.#result(first, history, options);
    const { promise, resolve } = deferred();
    this.#busy = promise;
    this.#slot.users++;
    try {
      // Each step reads the history again: the caller may have changed it while a callback ran.
      for (let step: Step = first; ; step = this.#step(history, options, false)) {
        if (step.step === 'done') return this.#result(step, history, options);
        if (step.step === 'wait') await abortable(this.#preparing, options?.signal);
        else if (step.step === 'summarize') await this.#summarize(step, history, options?.signal);
        else await this.#classify(step.prompt, options?.signal);
      }
    } finally {
      this.#slot.users--;
      this.#busy = undefined;
      resolve();
    }
  }

  async #classify(prompt: string, signal: AbortSignal | undefined): Promise<void> {
    const asker = this.#slot.engine;
    const reply = await ask((signal) => this.#options.classify?.({ prompt, signal }), this.#use((engine) => engine.timeoutMs()), signal);
    this.#answer(asker, (engine) => engine.classified(reply));
  }

  async #summarize(first: Ask, history: readonly unknown[], signal?: AbortSignal): Promise<void> {
    const asker = this.#slot.engine;
    this.#slot.users++;
    try {
      for (let next: Ask | null = first; next; ) {
        const request = { prompt: next.prompt, maxTokens: next.maxTokens, messages: assemble(next.messages, history, [...next.record, next.prompt]) };
        const reply = await ask((signal) => this.#options.summarize?.({ ...request, signal }), this.#use((engine) => engine.timeoutMs()), signal);
        next = JSON.parse(this.#answer(asker, (engine) => engine.summarized(reply)) ?? 'null');
      }
    } finally {
      this.#slot.users--;
      this.#answer(asker, (engine) => engine.abandonSummary());
    }
  }

  #result<Message, System>(done: Done, history: readonly Message[], options: CompactOptions<System> | undefined): Compacted<Message, System> {
    const { compacted, cause, reason, tokens, tokensBefore, maxTokens, threshold, markers, warnings, shown, prepare } = done;
    // Reports share these until they change.
    if (shown) this.#shown = { removed: Object.freeze(shown.removed), record: Object.freeze(shown.record) };
    const { removed, record } = this.#shown;
    const messages = assemble(done.messages, history, recordTexts(this.#shown));
    if (prepare) {
      this.#preparing = this.#summarize(prepare, history);
      const { background } = this.#options;
      if (isObject(background)) background.waitUntil(this.#preparing);
    }
    return { messages, system: options?.system as System, report: { compacted, cause, reason, tokens, tokensBefore, maxTokens, threshold, removed, record, markers, warnings } };
  }

  observe(usage: unknown): void {
    this.#use((engine) => engine.observe(taped('`usage`', usage)));
  }

  sort(history: readonly unknown[]): ReturnType<Compactor['sort']> {
    return this.#use((engine) => {
      this.#read(engine, history, true);
      return JSON.parse(engine.sort());
    });
  }

  remember(text: string): void {
    checkText('The fact given to `remember`', text);
    this.#use((engine) => engine.remember(text));
  }

  recall(history: readonly unknown[], refOrText: string): string | undefined {
    checkText('The `refOrText` given to `recall`', refOrText);
    return this.#use((engine) => {
      this.#read(engine, history);
      return engine.recall(refOrText);
    });
  }

  runTool(name: string, input: unknown, history: readonly unknown[]): string | undefined {
    checkText('The `name` given to `runTool`', name);
    return this.#use((engine) => {
      this.#read(engine, history);
      return engine.runTool(name, taped('`input`', input));
    });
  }

  metrics(): ReturnType<Compactor['metrics']> {
    return JSON.parse(this.#use((engine) => engine.metrics()));
  }

  get tools(): Compactor<F>['tools'] {
    return JSON.parse(this.#use((engine) => engine.tools()));
  }

  get state(): Compactor['state'] {
    return JSON.parse(this.#use((engine) => engine.state()));
  }
}

function deferred(): { promise: Promise<void>; resolve: () => void } {
  let resolve!: () => void;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}
