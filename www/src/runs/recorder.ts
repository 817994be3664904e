import type { RecordedCall, Transcript } from 'context-compactor/replay';
import type { Random } from './random.ts';
import { WRITERS, type AnsweredCall } from './writers.ts';

export type Call = Omit<AnsweredCall, 'id'>;

interface Setup {
  format: keyof typeof WRITERS;
  model: string;
  system: string;
  /** Each tool's description, then the names of its string parameters. */
  tools: Record<string, [string, ...string[]]>;
}

const START = Date.UTC(2026, 10, 9, 9);

/** Collects a synthetic run as a real log would: the messages, and when each request was sent. */
export class Recorder {
  readonly #setup: Setup;
  readonly #random: Random;
  readonly #messages: unknown[] = [];
  readonly #calls: RecordedCall[] = [];
  #now = START;

  constructor(setup: Setup, random: Random) {
    this.#setup = setup;
    this.#random = random;
    if (setup.format === 'openai-chat') this.#messages.push({ role: 'system', content: setup.system });
  }

  user(text: string): void {
    this.#now += this.#random.between(20, 150) * 1000;
    this.#messages.push({ role: 'user', content: text });
  }

  agent(text: string, ...calls: Call[]): void {
    this.#calls.push({ upTo: this.#messages.length, at: this.#now });
    this.#now += this.#random.between(4, 25) * 1000;
    const answered = calls.map((call) => ({ ...call, id: `call_${this.#random.hex(12)}` }));
    this.#messages.push(...WRITERS[this.#setup.format].step(text, answered));
  }

  pause(minutes: number): void {
    this.#now += minutes * 60_000;
  }

  get transcript(): Transcript {
    const { format, model, system } = this.#setup;
    const tools = Object.entries(this.#setup.tools).map(([name, [description, ...fields]]) => {
      const properties = Object.fromEntries(fields.map((field) => [field, { type: 'string' }]));
      return WRITERS[format].tool({ name, description, parameters: { type: 'object', properties, required: fields } });
    });
    return { format, model, messages: this.#messages, calls: this.#calls, ...(tools.length > 0 && { tools }), ...(format !== 'openai-chat' && { system }) };
  }
}
