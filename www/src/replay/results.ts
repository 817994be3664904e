// Shows one replay, under the chosen policy and at the chosen turn.
import type { Policy } from 'context-compactor';
import type { ReplayResult, ReplayRun } from 'context-compactor/replay';
import { byId, element } from '../dom.ts';
import { fillLineKey } from '../policies.ts';
import { abbreviated, counted, dollars, grouped, inPageWords } from '../wording.ts';
import { Chart, type Measure } from './chart.ts';
import { possibleRows } from './rows.ts';
import { nameOf } from './sources.ts';
import { PolicyTable } from './table.ts';
import { TradeOff, type Choice } from './trade-off.ts';
import { TurnLists } from './turn-lists.ts';
import { TurnPicker } from './turn-picker.ts';
import { showNoVerdict, showVerdict } from './verdict.ts';
import type { Opened, Settings, Source } from './worker.ts';

export interface Replayed extends Opened {
  source: Source;
  settings: Settings;
  result: ReplayResult;
}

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

export const runUnder = (policy: Policy, { runs }: ReplayResult): ReplayRun => runs.find((run) => run.policy === policy) ?? runs[0];

const listItems = (texts: string[]): HTMLElement[] => texts.map((text) => element('li', {}, inPageWords(text)));

export class Results {
  readonly tradeOff: TradeOff;
  readonly #table: PolicyTable;
  readonly #picker: TurnPicker;
  readonly #lists: TurnLists;
  readonly #tokenChart: Chart;
  readonly #costChart: Chart;

  constructor(onChoose: (choice: Choice) => void, onTurn: (turn: number) => void) {
    const reveal = (turn: number): void => {
      onTurn(turn);
      byId('inspector').scrollIntoView({ block: 'start' });
    };
    // On a touch screen a tap is also how a chart's tooltip is read, so the page stays put.
    const onPoint = (turn: number): void => (matchMedia('(hover: hover)').matches ? reveal(turn) : onTurn(turn));
    this.tradeOff = new TradeOff(onChoose);
    this.#table = new PolicyTable((policy) => onChoose({ policy }));
    this.#picker = new TurnPicker(onTurn);
    this.#lists = new TurnLists(reveal);
    this.#tokenChart = new Chart(byId('token-chart'), TOKENS, onPoint);
    this.#costChart = new Chart(byId('cost-chart'), COST, onPoint);
  }

  show({ source, transcript, result }: Replayed): void {
    const size = `${counted(transcript.messages.length, 'message')} in ${counted(result.baseline.turns.length, 'turn')}`;
    byId('replay').classList.remove('no-result');
    byId('run-facts').textContent = `Replayed ${nameOf(source)}: ${size}, ${transcript.format} format${result.model && `, as ${result.model}`}.`;
    byId('warnings').replaceChildren(...listItems(result.warnings));
    byId('assumptions').replaceChildren(...listItems(result.assumptions));
    fillLineKey(byId('line-key'), possibleRows(result).map(({ policy }) => policy));
    this.#table.show(result);
  }

  showPolicy({ transcript, result, settings: { retention } }: Replayed, policy: Policy): void {
    const [run, runs] = [runUnder(policy, result), possibleRows(result)];
    showVerdict(run, result, retention);
    this.#table.mark(policy);
    this.#tokenChart.show({ runs, policy, ceiling: result.maxTokens });
    this.#costChart.show({ runs, policy });
    this.tradeOff.plot(result, { policy, retention });
    this.#lists.show(run, transcript.messages);
    this.#picker.show(run.turns, result.baseline.turns.length);
  }

  showTurn(turn: number): void {
    this.#picker.turn = turn;
    this.#lists.mark(turn);
    for (const chart of [this.#tokenChart, this.#costChart]) chart.markTurn(turn);
  }

  /** Figures from before a failed replay must not pass for current ones. */
  clear(): void {
    byId('replay').classList.add('no-result');
    showNoVerdict();
  }
}
