import module from 'wasm:replay';
import * as core from '../wasm/replay/replay.js';
import { assemble, recordTexts, type Output, type Shown } from './assemble.js';
import { CompactorError, typed } from './errors.js';
import type { KnownModel, ReplayOptions, ReplayResult, ReplayTotal, Transcript } from './replay-types.js';
import { Tape, taped } from './tape.js';
import type { Compacted, Policy, Report } from './types.js';

export { CompactorError, type ErrorCode } from './errors.js';
export type * from './replay-types.js';

core.initSync({ module });

/** A transcript, a message array, a request body or the text or bytes of a file. */
export type ReplayInput = Transcript | readonly unknown[] | object | string;

type Request = { done: Omit<Report, keyof Shown> & { messages: Output[] }; shown: Shown; paths: Record<'messages' | 'system', string[]> };

const MAX_CHARACTERS = 256e6;

function parsed<T>(call: () => string): T {
  try {
    return JSON.parse(call());
  } catch (thrown) {
    throw typed(thrown);
  }
}

const isFile = (input: unknown): input is string | Uint8Array => typeof input === 'string' || input instanceof Uint8Array;
const loaded = (input: ReplayInput): unknown => (isFile(input) ? readTranscript(input) : input);
/** Tapes share a buffer, so this one is written last and the small ones are copied. */
const transcriptTape = (transcript: unknown) => new Tape('invalid_history', 'The transcript', MAX_CHARACTERS).write(transcript).take();
const smallTape = (subject: string, value: unknown) => taped(subject, value).slice();
const valueAt = (value: unknown, path: string[]) => path.reduce((holder, key) => (holder as Record<string, unknown>)[key], value);

/** Reads a file's text or bytes: a message array, a request body, a transcript, JSON Lines, an agent's log or a chat export. */
export function readTranscript(file: string | Uint8Array): Transcript {
  if (!isFile(file)) throw new CompactorError('invalid_history', `\`readTranscript\` takes a file's text or a Uint8Array, not ${typeof file}.`);
  if (file.length > MAX_CHARACTERS) throw new CompactorError('too_large', `The file is past the limit of ${MAX_CHARACTERS / 1e6} MB.`);
  return parsed(() => core.readLog(typeof file === 'string' ? new TextEncoder().encode(file) : file));
}

/** Runs a recorded conversation under each policy and under none, without a model. */
export function replay(input: ReplayInput, options?: ReplayOptions): ReplayResult {
  const transcript = loaded(input);
  const settings = smallTape('`options`', options);
  return parsed(() => core.replay(transcriptTape(transcript), settings, options?.onProgress));
}

/** Adds up the results of replays that had the same `policies` and `sweep`. */
export function total(results: readonly ReplayResult[]): ReplayTotal {
  return parsed(() => core.total(JSON.stringify(results ?? null, (key, value) => (key === 'turns' ? undefined : value))));
}

/** The request that the same replay makes under one policy, where `turn` is an index into that run's `turns`. */
export function promptAt(input: ReplayInput, options: ReplayOptions & { policy: Policy | 'none' }, turn: number): Compacted<unknown, unknown> {
  const transcript = loaded(input);
  const settings = smallTape('`options`', { ...options, policy: undefined, policies: undefined });
  const [policy, index] = [smallTape('`policy`', options?.policy), smallTape('`turn`', turn)];
  const { done, shown, paths } = parsed<Request>(() => core.requestAt(transcriptTape(transcript), settings, policy, index));
  const { messages, ...report } = done;
  return {
    messages: assemble(messages, valueAt(transcript, paths.messages) as unknown[], recordTexts(shown)),
    system: valueAt(transcript, paths.system),
    report: { ...report, ...shown },
  };
}

/** The models whose window and prices are built in. */
export function knownModels(): KnownModel[] {
  return JSON.parse(core.knownModels());
}
