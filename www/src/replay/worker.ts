// Runs the package off the main thread, so that a long replay never stalls the page.
import { createCompactor, type Compactor, type Policy } from 'context-compactor';
import { knownModels, promptAt, readTranscript, replay, type ReplayOptions, type Transcript } from 'context-compactor/replay';
import { SYNTHETIC_RUNS, type SyntheticName } from '../runs/index.ts';
import { messageOf } from '../wording.ts';

export type Source = SyntheticName | File;
export type Settings = Pick<ReplayOptions, 'model' | 'maxTokens'>;
export type Jobs = typeof jobs;
export type Notice = { progress: number } | { result: unknown } | { error: string };

/** Checked before reading, because the page holds several copies of a run in memory. */
const MAX_MEGABYTES = 100;

let transcript: Transcript;
/** Kept between turns, so that it reads only the messages that are new to it. */
let sorter: { key: string; compactor: Compactor } | undefined;

const notify = (notice: Notice): void => postMessage(notice);

async function readFile(file: File): Promise<Transcript> {
  if (file.size > MAX_MEGABYTES * 1e6) throw new Error(`This page reads files of up to ${MAX_MEGABYTES} MB.`);
  return readTranscript(await file.text());
}

const jobs = {
  models: () => knownModels(),

  async open(source: Source) {
    transcript = typeof source === 'string' ? SYNTHETIC_RUNS[source]() : await readFile(source);
    return transcript;
  },

  replay(settings: Settings) {
    let reported = 0;
    const onProgress = (done: number, total: number): void => {
      if (done / total - reported >= 0.05) notify({ progress: (reported = done / total) });
    };
    return replay(transcript, { ...settings, onProgress });
  },

  inspect(settings: Settings, policy: Policy, turn: number, upTo: number) {
    const options = { format: transcript.format, ...settings, policy };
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
