// Runs the package off the main thread, so that a long replay never stalls the page.
import { createCompactor, type Compactor, type Policy } from 'context-compactor';
import { knownModels, promptAt, readTranscripts, replay, type ReplayOptions, type ReplayResult, type Transcript } from 'context-compactor/replay';
import { SYNTHETIC_RUNS, type SyntheticName } from '../runs/index.ts';
import { counted, messageOf } from '../wording.ts';

/** One conversation of the file that is open, where an export holds several. */
export type Conversation = { name: string; index: number };
export type Source = SyntheticName | File | Conversation;
export type Settings = Pick<ReplayOptions, 'model' | 'maxTokens' | 'retention'>;
export type Sweep = Pick<ReplayResult, 'sweep' | 'recommendation'>;
export type Jobs = typeof jobs;
export type Notice = { progress: number } | { result: unknown } | { error: string };

export interface Opened {
  transcript: Transcript;
  /** The ceiling to start from, unless the model's own will do. */
  ceiling?: number;
  /** Each conversation of the same file, this one included. */
  titles: string[];
  index: number;
}

/** Checked before reading, because the page holds several copies of a run in memory. */
const MAX_MEGABYTES = 100;
const USUAL_CEILING = 100_000;

let conversations: Transcript[] = [];
let transcript: Transcript;
/** Kept between turns, so that it reads only the messages that are new to it. */
let sorter: { key: string; compactor: Compactor } | undefined;

const notify = (notice: Notice): void => postMessage(notice);

async function readFile(file: File): Promise<Transcript[]> {
  if (file.size > MAX_MEGABYTES * 1e6) throw new Error(`This page reads files of up to ${MAX_MEGABYTES} MB.`);
  return readTranscripts(new Uint8Array(await file.arrayBuffer()));
}

function longestOf(all: Transcript[]): number {
  return all.reduce((longest, { messages }, index) => (messages.length > all[longest].messages.length ? index : longest), 0);
}

/** A model whose window is not known cannot be replayed without a ceiling. */
function ceilingFor({ format, model }: Transcript): number | undefined {
  try {
    createCompactor({ format, model });
    return undefined;
  } catch {
    return USUAL_CEILING;
  }
}

function replayWithProgress(options: ReplayOptions): ReplayResult {
  let reported = 0;
  const onProgress = (done: number, total: number): void => {
    if (done / total - reported >= 0.05) notify({ progress: (reported = done / total) });
  };
  return replay(transcript, { ...options, onProgress });
}

const jobs = {
  models: () => knownModels().map(({ name }) => name),

  async open(source: Source): Promise<Opened> {
    const synthetic = typeof source === 'string' ? SYNTHETIC_RUNS[source] : undefined;
    if (synthetic) conversations = [synthetic.record()];
    if (source instanceof File) conversations = await readFile(source);
    const index = typeof source === 'object' && 'index' in source ? source.index : longestOf(conversations);
    transcript = conversations[index];
    const titles = conversations.map(({ title, messages }, at) => `${title || `Conversation ${at + 1}`} (${counted(messages.length, 'message')})`);
    return { transcript, ceiling: synthetic?.ceiling ?? ceilingFor(transcript), titles, index };
  },

  replay: (settings: Settings) => replayWithProgress(settings),

  /** A job of its own, so that the table need not wait for it. */
  sweep(settings: Settings): Sweep {
    const { sweep, recommendation } = replayWithProgress({ ...settings, retention: undefined, policies: ['auto'], sweep: true });
    return { sweep, recommendation };
  },

  inspect(settings: Settings, policy: Policy, turn: number, upTo: number) {
    // Lifetimes depend on neither the model nor the ceiling, but a compactor needs one of them.
    const options = { format: transcript.format, maxTokens: USUAL_CEILING, policy };
    const key = JSON.stringify(options);
    if (sorter?.key !== key) sorter = { key, compactor: createCompactor(options) };
    return { prompt: promptAt(transcript, { ...settings, policy }, turn), lifetimes: sorter.compactor.sort(transcript.messages.slice(0, upTo)) };
  },
};

addEventListener('message', async ({ data: { job, args } }: MessageEvent<{ job: keyof Jobs; args: unknown[] }>) => {
  try {
    notify({ result: await Reflect.apply(jobs[job], undefined, args) });
  } catch (error) {
    notify({ error: messageOf(error) });
  }
});
