// Keeps the replay tab in step with its controls.
import type { ReplayTurn } from 'context-compactor/replay';
import { byId, setAlert } from '../dom.ts';
import { inPageWords, messageOf } from '../wording.ts';
import { Inspector } from './inspector.ts';
import { Results, runUnder, type Replayed } from './results.ts';
import { SettingsForm } from './settings.ts';
import { SourcePicker, nameOf } from './sources.ts';
import type { Choice } from './trade-off.ts';
import { WorkerClient } from './worker-client.ts';
import type { Opened, Source } from './worker.ts';

/** Work still to do, most urgent first. Asking twice does it once, so quick changes never queue up. */
interface Due {
  source?: Source;
  /** Waits for the next key, so that half a figure is not replayed. */
  pause?: boolean;
  replay?: boolean;
  inspect?: boolean;
  sweep?: boolean;
}

const TYPING_PAUSE_MS = 400;

/** The turn that a run opens on: its first loss, or else its last recall, which reaches furthest back, or its first compaction. */
function mostTelling(turns: ReplayTurn[]): number {
  const choices = [turns.findIndex(({ blind }) => blind), turns.findLastIndex(({ recalled }) => recalled > 0), turns.findIndex(({ compacted }) => compacted)];
  return choices.find((turn) => turn >= 0) ?? turns.length - 1;
}

export class ReplayTab {
  readonly sources = new SourcePicker((source) => this.#request({ source }));
  readonly #worker = new WorkerClient((share) => this.#showProgress(share));
  readonly #form = new SettingsForm({
    onTyping: () => this.#request({ pause: true, replay: true, sweep: true }),
    onChange: () => this.#request({ replay: true, sweep: true }),
    onPolicy: () => this.#showPolicy(),
  });
  readonly #results = new Results((choice) => this.#choose(choice), (turn) => this.#goTo(turn));
  readonly #inspector = new Inspector();
  readonly #due: Due = {};
  #isWorking = false;
  #opened: (Opened & { source: Source }) | undefined;
  #replayed: Replayed | undefined;
  /** Counts from 0, and outlasts any change of settings. */
  #turn: number | undefined;

  constructor() {
    this.#request({ source: 'coding' });
  }

  #request(work: Due): void {
    Object.assign(this.#due, work);
    if (!this.#isWorking) void this.#work();
  }

  async #work(): Promise<void> {
    const due = this.#due;
    this.#isWorking = true;
    byId('replay').ariaBusy = 'true';
    while (Object.values(due).some(Boolean)) {
      if (due.source) await this.#load(due.source);
      else if (due.pause) await this.#pause();
      else if (due.replay) await this.#replay();
      else if (due.inspect) await this.#inspect();
      else await this.#sweep();
    }
    this.#isWorking = false;
    byId('replay').ariaBusy = 'false';
    this.#showProgress(0);
  }

  async #load(source: Source): Promise<void> {
    this.#due.source = undefined;
    try {
      const models = await this.#worker.run('models');
      this.#opened = { source, ...(await this.#worker.run('open', source)) };
      this.#replayed = undefined;
      this.#turn = undefined;
      this.#form.follow(this.#opened, models);
      this.sources.mark(source, this.#opened);
      setAlert('file-error');
      this.#request({ replay: true, sweep: true });
    } catch (error) {
      const stillShown = this.#replayed ? `\nThe figures below are still those of ${nameOf(this.#replayed.source)}.` : '';
      setAlert('file-error', `Could not open ${nameOf(source)}. ${inPageWords(messageOf(error))}${stillShown}`);
    }
    if (source instanceof File) byId('sources').scrollIntoView({ block: 'nearest' });
  }

  async #pause(): Promise<void> {
    this.#due.pause = false;
    await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
  }

  async #replay(): Promise<void> {
    this.#due.replay = false;
    if (!this.#opened) return;
    try {
      const settings = this.#form.read();
      const result = await this.#worker.run('replay', settings);
      // The settings changed while it ran.
      if (this.#due.replay) return;
      this.#replayed = { ...this.#opened, settings, result };
      setAlert('replay-error');
      this.#form.showResult(result);
      this.#results.show(this.#replayed);
      if (this.#due.sweep) this.#results.tradeOff.showSweep(undefined);
      this.#showPolicy();
    } catch (error) {
      this.#fail(error);
    }
  }

  async #inspect(): Promise<void> {
    this.#due.inspect = false;
    if (!this.#replayed || this.#turn === undefined) return;
    const [{ transcript, settings, result }, { policy }, turn] = [this.#replayed, this.#form, this.#turn];
    const run = runUnder(policy, result);
    const step = run.turns[turn];
    if (!step) return this.#inspector.showFailure(`This policy stopped before this turn. ${run.error ?? ''}`);
    try {
      const inspected = await this.#worker.run('inspect', settings, policy, turn, step.upTo);
      this.#inspector.show({ ...inspected, transcript, turn, step, wholeTokens: result.runs[0].turns[turn].tokens });
    } catch (error) {
      this.#inspector.showFailure(messageOf(error));
    }
  }

  async #sweep(): Promise<void> {
    this.#due.sweep = false;
    if (!this.#replayed) return;
    const { settings, result } = this.#replayed;
    try {
      this.#results.tradeOff.showSweep(await this.#worker.run('sweep', settings));
      this.#results.tradeOff.plot(result, { policy: this.#form.policy, retention: settings.retention });
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.#replayed = undefined;
    this.#results.clear();
    setAlert('replay-error', `Could not replay ${this.#opened ? nameOf(this.#opened.source) : 'the run'}. ${inPageWords(messageOf(error))}`);
  }

  #choose({ policy, retention = this.#form.retention }: Choice): void {
    this.#form.policy = policy;
    if (retention === this.#form.retention) return this.#showPolicy();
    this.#form.retention = retention;
    this.#request({ replay: true });
  }

  #showPolicy(): void {
    if (!this.#replayed) return;
    this.#results.showPolicy(this.#replayed, this.#form.policy);
    this.#goTo(this.#turn ?? mostTelling(runUnder(this.#form.policy, this.#replayed.result).turns));
  }

  #goTo(turn: number): void {
    if (!this.#replayed) return;
    this.#turn = Math.max(0, Math.min(turn, this.#replayed.result.baseline.turns.length - 1));
    this.#results.showTurn(this.#turn);
    this.#request({ inspect: true });
  }

  #showProgress(share: number): void {
    byId('progress').style.scale = `${share} 1`;
  }
}
