// Drives the engine: keeps it in step with the caller's history, and awaits the callbacks that it asks for.
import type { Engine } from '../wasm/engine/engine.js';
import { Announcer, type Due } from './announcer.js';
import { assemble, recordTexts, type Output, type Shown } from './assemble.js';
import { abortable, ask, describeError } from './callbacks.js';
import { CompactorError } from './errors.js';
import { EngineHandle } from './handle.js';
import { HistoryMirror, PreambleMirror, checkHistory } from './mirror.js';
import { callData, compactorData, isObject, storedText } from './options.js';
import { plainData } from './plain.js';
import { Removals, type Run } from './removed.js';
import { savedFrom } from './saved.js';
import { StoreReader, isStore, type Load } from './store.js';
import { Tape } from './tape.js';
import { plainTools } from './tool-set.js';
import type { Background, CompactOptions, Compacted, Compactor, CompactorOptions, Format, HistoryStore, Report } from './types.js';

type Ask = { prompt: string; maxTokens: number; messages: Output[]; record: string[] };
type Done = Omit<Report, keyof Shown> & { messages: Output[]; shown?: { runs?: Run[]; record: Shown['record'] }; prepare?: Ask };
type Step = { step: 'classify'; prompt: string } | ({ step: 'summarize' } & Ask) | { step: 'wait' } | ({ step: 'done' } & Done);

const MAX_INPUT_CHARACTERS = 16e6;

function checkText(name: string, text: unknown): void {
  if (typeof text !== 'string') throw new CompactorError('invalid_options', `${name} must be a string, not ${typeof text}.`);
}

export class WasmCompactor<F extends Format> implements Compactor<F> {
  readonly #options: CompactorOptions<F>;
  readonly #engine: EngineHandle;
  #history!: HistoryMirror;
  #preamble!: PreambleMirror;
  /** The call whose store the engine is reading, if any is. */
  #reader: StoreReader | undefined;
  /** Reports share these until they change. */
  #shown!: { removals: Removals; record: Shown['record'] };
  /** False until the engine knows of the present call. One that is rebuilt in mid-call, after a trap, starts it again. */
  #hasBegun = false;
  /** The last call that had to wait. Calls run one at a time, so that no summary is bought twice. */
  #busy: Promise<unknown> | undefined;
  #preparing: Promise<unknown> | undefined;
  /** What went wrong in the background or in a hook, for the next report. */
  readonly #warnings = new Set<string>();

  constructor(options: CompactorOptions<F>) {
    const data = compactorData(options);
    const prepared = storedText('prepared', options?.prepared);
    this.#options = { ...options, state: undefined, prepared: undefined };
    const { tokenizer } = this.#options;
    const count = tokenizer?.count.bind(tokenizer);
    this.#engine = new EngineHandle(savedFrom(options?.state), (Built, state) => {
      this.#history = new HistoryMirror();
      this.#preamble = new PreambleMirror();
      this.#reader = undefined;
      this.#hasBegun = false;
      return new Built(data, count, tokenizer?.vocabulary === 'o200k', state);
    });
    this.#engine.use((engine) => prepared && engine.addSummary(prepared));
  }

  #read(engine: Engine, history: unknown, withPins = false): void {
    checkHistory(history);
    this.#closeStore(engine);
    const { pin } = this.#options;
    // First, because the caller's function could change the history.
    if (withPins && pin) engine.pin(pinnedIndexes(history, pin));
    this.#history.sync(history, (from, tape) => engine.read(from, tape));
  }

  #openStore(engine: Engine, reader: StoreReader, rereads = false): void {
    if (this.#reader === reader) return;
    engine.openStore(reader.length, rereads);
    this.#history = new HistoryMirror();
    this.#reader = reader;
  }

  #closeStore(engine: Engine): void {
    if (this.#reader) engine.closeStore();
    this.#reader = undefined;
  }

  #load(reader: StoreReader, { load }: Load): Promise<void> {
    const { pin } = this.#options;
    return reader.load(load, (from, messages, send) => {
      const pinned = pin ? pinnedIndexes(messages, pin, from) : new Uint32Array();
      // If the engine has read anything else meanwhile, the next step opens the store again.
      this.#engine.use((engine) => this.#reader === reader && (engine.load(from, send(true), pinned) || engine.load(from, send(false), pinned)));
    });
  }

  #step(history: unknown, options: CompactOptions | undefined): Step | Load {
    if (options?.signal?.aborted) throw options.signal.reason;
    return this.#engine.use((engine) => {
      if (!this.#hasBegun) engine.begin(callData(options));
      this.#hasBegun = true;
      if (history instanceof StoreReader) this.#openStore(engine, history, options?.reread);
      else this.#read(engine, history, true);
      this.#preamble.sync(options?.system, plainTools(options?.tools), (tape) => engine.readPreamble(tape));
      return history instanceof StoreReader ? engine.stepInStore() : engine.step();
    });
  }

  async compact<Message, System = undefined>(given: readonly Message[] | HistoryStore<Message>, options?: CompactOptions<System>): Promise<Compacted<Message, System>> {
    while (this.#busy) await abortable(this.#busy, options?.signal);
    this.#hasBegun = false;
    const history = isStore(given) ? new StoreReader(given, options?.signal) : (given as readonly Message[]);
    const first = this.#step(history, options);
    const announcer = new Announcer(this.#options.onCompaction, (error) => this.#warnings.add(`hook_failed: \`onCompaction\` threw (${describeError(error)}).`));
    let result: Compacted<Message, System> | undefined;
    try {
      const isDone = !(history instanceof StoreReader) && 'step' in first && first.step === 'done';
      result = isDone ? this.#result(first, history, options) : await this.#goOn(first, history, options, announcer);
    } finally {
      announcer.end(result?.report);
    }
    result.report.warnings.push(...this.#warnings);
    this.#warnings.clear();
    return result;
  }

  /** Answers what the engine asks until the request is ready. */
  async #goOn<Message, System>(first: Step | Load, history: readonly Message[] | StoreReader, options: CompactOptions<System> | undefined, announcer: Announcer): Promise<Compacted<Message, System>> {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#busy = promise;
    try {
      return await this.#engine.hold(async () => {
        // Each step reads the history again: the caller may have changed it while a callback ran.
        for (let step = first; ; step = this.#step(history, options)) {
          if ('load' in step) {
            await this.#load(history as StoreReader, step);
            continue;
          }
          if (history instanceof StoreReader && 'messages' in step) await this.#gather(history, step);
          const messages = history instanceof StoreReader ? (history.messages as Message[]) : history;
          if (step.step === 'done') return this.#result(step, messages, options);
          if (step.step === 'classify') {
            await this.#classify(step.prompt, options?.signal);
            continue;
          }
          announcer.start(this.#engine.use((engine): Due => engine.due()));
          if (step.step === 'wait') await abortable(this.#preparing, options?.signal);
          else await this.#summarize(step, messages, options?.signal);
        }
      });
    } finally {
      this.#busy = undefined;
      resolve();
      if (this.#reader === history) this.#engine.use((engine) => this.#closeStore(engine));
    }
  }

  /** The engine has moved on by now, so a store that fails must leave it waiting for nothing. */
  async #gather(reader: StoreReader, step: Ask | Done): Promise<void> {
    const asked = 'prompt' in step ? step : step.prepare;
    try {
      await reader.gather(step.messages);
      if (asked) await reader.gather(asked.messages);
    } catch (error) {
      if ('shown' in step) this.#show(step);
      if (asked) this.#engine.use((engine) => engine.abandonSummary());
      throw error;
    }
  }

  #show({ shown }: Done): void {
    if (shown) this.#shown = { removals: new Removals(shown.runs), record: Object.freeze(shown.record) };
  }

  async #classify(prompt: string, signal: AbortSignal | undefined): Promise<void> {
    const asker = this.#engine.current;
    const reply = await ask((signal) => this.#options.classify?.({ prompt, signal }), this.#timeoutMs(), signal);
    this.#engine.answer(asker, (engine) => engine.classified(reply));
  }

  /** Gives the summary that came of it, if any did, as JSON. */
  async #summarize(first: Ask, liveHistory: readonly unknown[], signal?: AbortSignal): Promise<string | undefined> {
    const asker = this.#engine.current;
    // The caller may change its array before the callback reads `messages`.
    const history = liveHistory.slice();
    let produced: string | undefined;
    try {
      for (let next: Ask | null = first; next; ) {
        const reply = await this.#askForSummary(next, history, signal);
        next = this.#engine.answer(asker, (engine) => {
          const before = engine.latestSummary();
          const more: Ask | null = engine.summarized(reply);
          const after = engine.latestSummary();
          if (after !== before) produced = after;
          return more;
        }) ?? null;
      }
    } finally {
      this.#engine.answer(asker, (engine) => engine.abandonSummary());
    }
    return produced;
  }

  /** A summary is tied to all that its writer saw, so the engine is told whether `messages` was read. */
  async #askForSummary({ prompt, maxTokens, messages, record }: Ask, history: readonly unknown[], signal?: AbortSignal): Promise<object> {
    let assembled: unknown[] | undefined;
    const call = (signal: AbortSignal) =>
      this.#options.summarize?.({
        prompt,
        maxTokens,
        signal,
        get messages() {
          return (assembled ??= assemble(messages, history, [...record, prompt]));
        },
      });
    const reply = await ask(call, this.#timeoutMs(), signal);
    return { ...reply, sawMessages: assembled !== undefined };
  }

  #timeoutMs(): number {
    return this.#engine.use((engine) => engine.timeoutMs());
  }

  /** Nothing here fails a request: a hook that throws becomes a warning. */
  #prepare(job: Ask, history: readonly unknown[]): void {
    const { background } = this.#options;
    const hooks: Background = isObject(background) ? background : {};
    const warn = (what: string) => (error: unknown) => void this.#warnings.add(`background_failed: ${what} (${describeError(error)}).`);
    const summary = this.#engine.hold(() => this.#summarize(job, history)).catch(warn('the summary was lost'));
    this.#preparing = summary;
    const stored = summary.then((json) => json && hooks.onSummary?.(JSON.parse(json))).catch(warn('`onSummary` threw'));
    try {
      hooks.waitUntil?.(stored);
    } catch (error) {
      warn('`waitUntil` threw')(error);
    }
  }

  #result<Message, System>(done: Done, history: readonly Message[], options: CompactOptions<System> | undefined): Compacted<Message, System> {
    const { compacted, cause, reason, tokens, tokensBefore, maxTokens, threshold, recalled, markers, warnings, prepare } = done;
    this.#show(done);
    const { removals, record } = this.#shown;
    const messages = assemble(done.messages, history, recordTexts(this.#shown));
    if (prepare) this.#prepare(prepare, history);
    return { messages, system: options?.system as System, report: removals.addTo({ compacted, cause, reason, tokens, tokensBefore, maxTokens, threshold, recalled, record, markers, warnings }) };
  }

  observe(usage: unknown): void {
    const data = plainData('`usage`', usage);
    this.#engine.use((engine) => engine.observe(data));
  }

  sort(history: readonly unknown[]): ReturnType<Compactor['sort']> {
    return this.#engine.use((engine) => {
      this.#read(engine, history, true);
      return engine.sort();
    });
  }

  remember(text: string): void {
    checkText('The fact given to `remember`', text);
    this.#engine.use((engine) => engine.remember(text));
  }

  forget(text: string): boolean {
    checkText('The fact given to `forget`', text);
    return this.#engine.use((engine) => engine.forget(text));
  }

  recall(history: readonly unknown[], refOrText: string): string | undefined;
  recall(history: HistoryStore, refOrText: string): Promise<string | undefined>;
  recall(history: unknown, refOrText: string): string | undefined | Promise<string | undefined> {
    checkText('The `refOrText` given to `recall`', refOrText);
    if (isStore(history)) return this.#search(history, refOrText, false);
    return this.#engine.use((engine) => {
      this.#read(engine, history);
      return engine.recall(refOrText);
    });
  }

  runTool(name: string, input: unknown, history: readonly unknown[]): string | undefined;
  runTool(name: string, input: unknown, history: HistoryStore): Promise<string | undefined>;
  runTool(name: string, input: unknown, history: unknown): string | undefined | Promise<string | undefined> {
    checkText('The `name` given to `runTool`', name);
    const tape = () => new Tape('invalid_options', '`input`', MAX_INPUT_CHARACTERS).write(input).take();
    return this.#engine.use((engine) => {
      if (!isStore(history)) {
        this.#read(engine, history);
        return engine.runTool(name, tape());
      }
      const query = engine.recallQuery(name, tape());
      return query === undefined ? Promise.resolve(engine.runTool(name, tape())) : this.#search(history, query, true);
    });
  }

  /** A copy does the searching, so that a call of `compact` that is under way keeps what it has loaded. */
  async #search(store: HistoryStore, query: string, isForAgent: boolean): Promise<string | undefined> {
    const reader = new StoreReader(store);
    const copy = new WasmCompactor({ ...this.#options, pin: undefined, state: this.state });
    try {
      return await copy.#engine.hold(async () => {
        for (;;) {
          const found: Load | string | null = copy.#engine.use((engine) => {
            copy.#openStore(engine, reader);
            return engine.recallInStore(query, isForAgent);
          });
          if (!isObject(found)) return found ?? undefined;
          await copy.#load(reader, found);
        }
      });
    } finally {
      copy.#engine.use((engine) => copy.#closeStore(engine));
    }
  }

  metrics(): ReturnType<Compactor['metrics']> {
    return this.#engine.use((engine) => engine.metrics());
  }

  get tools(): Compactor<F>['tools'] {
    return this.#engine.use((engine) => engine.tools());
  }

  get state(): Compactor['state'] {
    return this.#engine.state;
  }
}

function pinnedIndexes(messages: readonly unknown[], pin: (message: unknown, index: number) => boolean, first = 0): Uint32Array {
  const pinned: number[] = [];
  for (let index = first; index < first + messages.length; index++) {
    try {
      if (isObject(messages[index - first]) && pin(messages[index - first], index)) pinned.push(index);
    } catch (cause) {
      throw new CompactorError('invalid_options', `\`pin\` threw on history[${index}]: ${describeError(cause)}`, { cause });
    }
  }
  return Uint32Array.from(pinned);
}
