import glue from 'glue:replay';
import module from 'wasm:replay';
import { assemble, recordTexts, type Output, type Shown } from './assemble.js';
import { CompactorError } from './errors.js';
import { Instance } from './instance.js';
import { describeValue, hasCallback, plainData, plainOptions } from './plain.js';
import type { KnownModel, ReplayOptions, ReplayResult, ReplayTotal, Transcript } from './replay-types.js';
import { Tape } from './tape.js';
import type { Compacted, Policy, Report } from './types.js';

export { CompactorError, type ErrorCode } from './errors.js';
export type * from './replay-types.js';

const instance = new Instance(glue, module);

/** A transcript, a message array, a request body or the text or bytes of a file. */
export type ReplayInput = Transcript | readonly unknown[] | object | string;

type Request = { done: Omit<Report, keyof Shown> & { messages: Output[] }; shown: Shown; paths: Record<'messages' | 'system', string[]> };

const MAX_CHARACTERS = 256e6;

const parsed = <T>(call: (core: ReturnType<typeof glue>) => string): T => JSON.parse(instance.run(call));
const isFile = (input: unknown): input is string | Uint8Array => typeof input === 'string' || input instanceof Uint8Array;
const loaded = (input: ReplayInput): unknown => (isFile(input) ? readTranscript(input) : input);
const transcriptTape = (transcript: unknown) => new Tape('invalid_history', 'The transcript', MAX_CHARACTERS).write(transcript).take();
const valueAt = (value: unknown, path: string[]) => path.reduce((holder, key) => (holder as Record<string, unknown>)[key], value);

function readFile(file: string | Uint8Array, { all }: { all: boolean }): [Transcript, ...Transcript[]] {
  if (!isFile(file)) throw new CompactorError('invalid_history', `A file must be given as text or a Uint8Array, not ${describeValue(file)}.`);
  if (file.length > MAX_CHARACTERS) throw new CompactorError('too_large', `The file is past the limit of ${MAX_CHARACTERS / 1e6} MB.`);
  const bytes = typeof file === 'string' ? new TextEncoder().encode(file) : file;
  return parsed((core) => core.readLog(bytes, all));
}

/** Reads a file's text or bytes: a message array, a request body, a transcript, an agent's log, or the longest chat of an export. */
export function readTranscript(file: string | Uint8Array): Transcript {
  return readFile(file, { all: false })[0];
}

/** The same, but gives every conversation in the file. */
export function readTranscripts(file: string | Uint8Array): Transcript[] {
  return readFile(file, { all: true });
}

/** Runs a recorded conversation under each policy and under none, without a model. */
export function replay(input: ReplayInput, options?: ReplayOptions): ReplayResult {
  const transcript = loaded(input);
  const onProgress = hasCallback('onProgress', options?.onProgress) ? options?.onProgress : undefined;
  const settings = plainOptions(onProgress ? { ...options, onProgress: undefined } : options);
  const tape = transcriptTape(transcript);
  return parsed((core) => core.replay(tape, settings, onProgress));
}

/** Adds up the results of replays that had the same `policies` and `sweep`. */
export function total(results: readonly ReplayResult[]): ReplayTotal {
  const figures = JSON.stringify(results ?? null, (key, value) => (key === 'turns' ? undefined : value));
  return parsed((core) => core.total(figures));
}

/** The request that the same replay makes under one policy, where `turn` is an index into that run's `turns`. */
export function promptAt(input: ReplayInput, options: ReplayOptions & { policy: Policy | 'none' }, turn: number): Compacted<unknown, unknown> {
  const transcript = loaded(input);
  const settings = plainOptions({ ...options, policy: undefined, policies: undefined, onProgress: undefined });
  const [policy, index] = [plainData('`policy`', options?.policy), plainData('`turn`', turn)];
  const tape = transcriptTape(transcript);
  const { done, shown, paths } = parsed<Request>((core) => core.requestAt(tape, settings, policy, index));
  const { messages, ...report } = done;
  return {
    messages: assemble(messages, valueAt(transcript, paths.messages) as unknown[], recordTexts(shown)),
    system: valueAt(transcript, paths.system),
    report: { ...report, ...shown },
  };
}

/** The models whose window and prices are built in. */
export function knownModels(): KnownModel[] {
  return parsed((core) => core.knownModels());
}
