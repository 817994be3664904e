import type { Jobs, Notice } from './worker.ts';

export type ResultOf<Job extends keyof Jobs> = Awaited<ReturnType<Jobs[Job]>>;

/** Calls the worker's jobs. Await each before starting the next. */
export class WorkerClient {
  readonly #worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
  #pending: PromiseWithResolvers<unknown> | undefined;
  #failure: Error | undefined;

  constructor(onProgress: (share: number) => void) {
    this.#worker.addEventListener('message', ({ data }: MessageEvent<Notice>) => {
      if ('progress' in data) onProgress(data.progress);
      else if ('error' in data) this.#pending?.reject(new Error(data.error));
      else this.#pending?.resolve(data.result);
    });
    this.#worker.addEventListener('error', (event) => {
      this.#failure = new Error(`The replay engine could not run${event.message ? ` (${event.message})` : ''}. Try reloading the page.`);
      this.#pending?.reject(this.#failure);
    });
  }

  async run<Job extends keyof Jobs>(job: Job, ...args: Parameters<Jobs[Job]>): Promise<ResultOf<Job>> {
    if (this.#failure) throw this.#failure;
    this.#pending = Promise.withResolvers();
    this.#worker.postMessage({ job, args });
    return (await this.#pending.promise) as ResultOf<Job>;
  }
}
