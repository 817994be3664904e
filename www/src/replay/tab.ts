// Keeps the replay tab in step with its controls.
import type { Policy } from 'context-compactor';
import type { ReplayResult, ReplayRun, Transcript } from 'context-compactor/replay';
import { byId, element, setAlert } from '../dom.ts';
import { fillLineKey } from '../policies.ts';
import { abbreviated, counted, dollars, grouped, messageOf } from '../wording.ts';
import { Chart, type Measure } from './chart.ts';
import { Inspector } from './inspector.ts';
import { SettingsForm } from './settings.ts';
import { markSource, onSourceChosen } from './sources.ts';
import { markPolicy, showTable } from './table.ts';
import { TurnPicker } from './turn-picker.ts';
import { showVerdict } from './verdict.ts';
import { WorkerClient } from './worker-client.ts';
import type { Settings, Source } from './worker.ts';

const TOKENS: Measure = { name: 'Tokens in each request', values: (run) => run.turns.map((turn) => turn.tokens), exact: grouped, tick: abbreviated };
const COST: Measure = {
  name: 'Cumulative cost',
  values(run) {
    let sum = 0;
    return run.turns.map((turn) => (sum += turn.cost));
  },
  exact: dollars,
  tick: (sum) => (sum >= 100 ? `$${abbreviated(sum)}` : dollars(sum)),
};

interface Opened {
  source: Source;
  transcript: Transcript;
}

interface Replayed extends Opened {
  settings: Settings;
  result: ReplayResult;
}

const nameOf = (source: Source): string => (typeof source === 'string' ? `the synthetic ${source} run` : source.name);

export class ReplayTab {
  readonly #panel = byId('replay');
  readonly #worker = new WorkerClient((share) => this.#showProgress(share));
  readonly #form = new SettingsForm(() => this.#request({ replay: true }), () => this.#showPolicy());
  readonly #picker = new TurnPicker((turn) => this.#goTo(turn));
  readonly #tokenChart = new Chart(byId('token-chart'), TOKENS, (turn) => this.#reveal(turn));
  readonly #costChart = new Chart(byId('cost-chart'), COST, (turn) => this.#reveal(turn));
  readonly #inspector = new Inspector();
  /** Work still to do. Asking twice does it once, so quick changes never queue up. */
  readonly #due: { source?: Source; replay?: boolean; inspect?: boolean } = {};
  #isWorking = false;
  #opened: Opened | undefined;
  #replayed: Replayed | undefined;

  constructor() {
    fillLineKey(byId('line-key'));
    onSourceChosen((source) => this.open(source));
    this.open('coding');
  }

  open(source: Source): void {
    this.#request({ source });
  }

  #request(work: { source?: Source; replay?: true; inspect?: true }): void {
    Object.assign(this.#due, work);
    if (!this.#isWorking) void this.#work();
  }

  async #work(): Promise<void> {
    const due = this.#due;
    this.#isWorking = true;
    this.#panel.ariaBusy = 'true';
    while (due.source || due.replay || due.inspect) {
      if (due.source) await this.#load(due.source);
      else if (due.replay) await this.#replay();
      else await this.#inspect();
    }
    this.#isWorking = false;
    this.#panel.ariaBusy = 'false';
    this.#showProgress(0);
  }

  async #load(source: Source): Promise<void> {
    this.#due.source = undefined;
    try {
      const models = await this.#worker.run('models');
      const transcript = await this.#worker.run('open', source);
      this.#opened = { source, transcript };
      this.#form.offerModels(models, transcript.model);
      markSource(source);
      setAlert('file-error');
      this.#due.replay = true;
    } catch (error) {
      setAlert('file-error', `Could not open ${nameOf(source)}. ${messageOf(error)}`);
    }
  }

  async #replay(): Promise<void> {
    this.#due.replay = false;
    if (!this.#opened) return;
    try {
      const settings = this.#form.read();
      const result = await this.#worker.run('replay', settings);
      this.#showResult({ ...this.#opened, settings, result });
      setAlert('replay-error');
      this.#panel.classList.remove('stale');
    } catch (error) {
      setAlert('replay-error', `Could not replay ${nameOf(this.#opened.source)}. ${messageOf(error)}`);
      this.#panel.classList.add('stale');
    }
  }

  async #inspect(): Promise<void> {
    this.#due.inspect = false;
    // After a failed replay, the worker may hold another run than the one on screen.
    if (!this.#replayed || this.#replayed.transcript !== this.#opened?.transcript) return;
    const { transcript, settings, result } = this.#replayed;
    const [run, turn] = [this.#chosenRun(result), this.#picker.turn];
    const step = run.turns[turn];
    if (!step) return this.#inspector.showFailure(run.error ?? 'This run has no turns.');
    try {
      this.#inspector.show(transcript, turn, step, await this.#worker.run('inspect', settings, this.#form.policy, turn, step.upTo));
    } catch (error) {
      this.#inspector.showFailure(messageOf(error));
    }
  }

  #chosenRun({ runs }: ReplayResult): ReplayRun {
    return runs.find((run) => run.policy === this.#form.policy) ?? runs[0];
  }

  #showResult(replayed: Replayed): void {
    const { source, transcript, result } = replayed;
    const isNewRun = transcript !== this.#replayed?.transcript;
    this.#replayed = replayed;
    this.#form.showDefaults(result);
    const size = `${counted(transcript.messages.length, 'message')} in ${counted(result.runs[0].turns.length, 'turn')}`;
    byId('run-facts').textContent = `Replayed ${nameOf(source)}: ${size}, ${transcript.format} format, as ${result.model}.`;
    byId('assumptions').replaceChildren(...result.assumptions.map((assumption) => element('li', {}, assumption)));
    showTable(result.runs, (policy) => this.#choose(policy));
    const { turns } = this.#chosenRun(result);
    const firstCompaction = turns.findIndex((turn) => turn.compacted);
    this.#showPolicy(!isNewRun ? this.#picker.turn : firstCompaction >= 0 ? firstCompaction : turns.length - 1);
  }

  #choose(policy: Policy): void {
    this.#form.policy = policy;
    this.#showPolicy();
  }

  #showPolicy(turn = this.#picker.turn): void {
    if (!this.#replayed) return;
    const { result } = this.#replayed;
    const { policy } = this.#form;
    const run = this.#chosenRun(result);
    showVerdict(run, result.runs[0]);
    markPolicy(policy);
    this.#tokenChart.show({ runs: result.runs, policy, ceiling: result.maxTokens });
    this.#costChart.show({ runs: result.runs, policy });
    this.#picker.show(run.turns);
    this.#goTo(turn);
  }

  #goTo(turn: number): void {
    this.#picker.turn = turn;
    for (const chart of [this.#tokenChart, this.#costChart]) chart.markTurn(this.#picker.turn);
    this.#request({ inspect: true });
  }

  #reveal(turn: number): void {
    this.#goTo(turn);
    // On a touch screen a tap is also how the tooltip is read, so the page stays put.
    if (matchMedia('(hover: hover)').matches) byId('decision').scrollIntoView({ block: 'nearest' });
  }

  #showProgress(share: number): void {
    byId('progress').style.scale = `${share} 1`;
  }
}
