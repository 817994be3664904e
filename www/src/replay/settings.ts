import type { Policy, Prices } from 'context-compactor';
import type { KnownModel, ReplayResult } from 'context-compactor/replay';
import { byId } from '../dom.ts';
import { fillPolicySelect } from '../policies.ts';
import type { Settings } from './worker.ts';

const priceName = (input: HTMLInputElement): keyof Prices => input.dataset.price as keyof Prices;

function numberIn(input: HTMLInputElement): number | undefined {
  if (!input.validity.valid) throw new Error(`“${input.labels?.[0].textContent.trim()}” must be a number that is not negative.`);
  return input.value === '' ? undefined : input.valueAsNumber;
}

/** The policy, model, ceiling and prices. */
export class SettingsForm {
  readonly #policy = byId<HTMLSelectElement>('policy');
  readonly #model = byId<HTMLSelectElement>('model');
  readonly #ceiling = byId<HTMLInputElement>('ceiling');
  readonly #prices = [...document.querySelectorAll<HTMLInputElement>('[data-price]')];
  #known: KnownModel[] = [];

  constructor(onSettings: () => void, onPolicy: () => void) {
    fillPolicySelect(this.#policy);
    this.#policy.addEventListener('change', onPolicy);
    this.#model.addEventListener('change', () => {
      this.#showListPrices();
      onSettings();
    });
    for (const input of [this.#ceiling, ...this.#prices]) input.addEventListener('input', onSettings);
  }

  get policy(): Policy {
    return this.#policy.value as Policy;
  }

  set policy(policy: Policy) {
    this.#policy.value = policy;
  }

  /** Throws if a field holds something other than a number. */
  read(): Settings {
    const prices: Prices = Object.fromEntries(this.#prices.map((input) => [priceName(input), numberIn(input)]));
    return { model: { name: this.#model.value, prices }, maxTokens: numberIn(this.#ceiling) };
  }

  /** Lists the known models, and selects the one that a run was recorded with, if it names one. */
  offerModels(known: KnownModel[], recorded: string | undefined): void {
    const chosen = recorded || this.#model.value;
    const names = known.map(({ name }) => name);
    this.#known = known;
    this.#model.replaceChildren(...(!chosen || names.includes(chosen) ? names : [chosen, ...names]).map((name) => new Option(name)));
    this.#model.value = chosen || names[0];
    if (recorded) this.#showListPrices();
  }

  /** Shows, in grey, what the replay took for each field that is empty. */
  showDefaults({ prices, maxTokens }: ReplayResult): void {
    for (const input of this.#prices) input.placeholder = String(Number(prices[priceName(input)].toPrecision(4)));
    this.#ceiling.placeholder = String(maxTokens);
    byId('price-note').hidden = Boolean(this.#listPrices()) || this.#prices.every((input) => input.value);
  }

  #listPrices(): Prices | undefined {
    return this.#known.find(({ name }) => name === this.#model.value)?.prices;
  }

  #showListPrices(): void {
    for (const input of this.#prices) input.value = String(this.#listPrices()?.[priceName(input)] ?? '');
  }
}
