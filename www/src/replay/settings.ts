import type { Policy, Prices } from 'context-compactor';
import type { ReplayResult } from 'context-compactor/replay';
import { byId, element } from '../dom.ts';
import { DEFAULT_RETENTION, fillPolicySelect } from '../policies.ts';
import type { Opened, Settings } from './worker.ts';

export interface SettingsListener {
  /** A key was pressed, and more may follow. */
  onTyping(): void;
  onChange(): void;
  onPolicy(): void;
}

const FAMILIES = ['claude', 'gpt', 'gemini', 'deepseek', 'glm', 'grok', 'kimi', 'llama', 'mistral', 'qwen'];

const priceName = (input: HTMLInputElement): keyof Prices => input.dataset.price as keyof Prices;

function numberIn(input: HTMLInputElement): number | undefined {
  if (!input.validity.valid) throw new Error(`“${input.labels?.[0].textContent.trim()}” must be ${input.dataset.expects ?? 'a number that is not negative'}.`);
  return input.value === '' ? undefined : input.valueAsNumber;
}

/** There are hundreds of models, so they are grouped. */
function byFamily(names: string[]): HTMLElement[] {
  const families = Map.groupBy(names, (name) => FAMILIES.find((family) => name.startsWith(family)) ?? 'others');
  return [...FAMILIES, 'others'].map((label) => element('optgroup', { label }, ...(families.get(label) ?? []).map((name) => new Option(name))));
}

/** The policy, retention, model, ceiling and prices. A field follows the run until the reader types in it. */
export class SettingsForm {
  readonly #policy = byId<HTMLSelectElement>('policy');
  readonly #model = byId<HTMLSelectElement>('model');
  readonly #ceiling = byId<HTMLInputElement>('ceiling');
  readonly #prices = [...document.querySelectorAll<HTMLInputElement>('[data-price]')];
  readonly #typed = new Set<HTMLInputElement>();
  retention = DEFAULT_RETENTION;

  constructor({ onTyping, onChange, onPolicy }: SettingsListener) {
    const useListPrices = (): void => {
      for (const input of this.#prices) this.#typed.delete(input);
      byId('own-prices').hidden = true;
      onChange();
    };
    fillPolicySelect(this.#policy);
    this.#policy.addEventListener('change', onPolicy);
    this.#model.addEventListener('change', useListPrices);
    byId('list-prices').addEventListener('click', useListPrices);
    for (const input of [this.#ceiling, ...this.#prices]) {
      input.addEventListener('input', () => {
        this.#typed.add(input);
        byId('own-prices').hidden = !this.#typedPrices().some(({ value }) => value);
        onTyping();
      });
    }
  }

  get policy(): Policy {
    return this.#policy.value as Policy;
  }

  set policy(policy: Policy) {
    this.#policy.value = policy;
  }

  /** Throws if a field holds something other than a fitting number. */
  read(): Settings {
    const prices: Prices = Object.fromEntries(this.#typedPrices().map((input) => [priceName(input), numberIn(input)]));
    const name = this.#model.value || undefined;
    return { model: Object.keys(prices).length > 0 ? { name, prices } : name, maxTokens: numberIn(this.#ceiling), retention: this.retention };
  }

  /** Lists the known models, and selects the one that the run was recorded with. */
  follow({ transcript: { model = '' }, ceiling }: Opened, known: string[]): void {
    const own = known.includes(model) ? [] : [new Option(model || 'Not named in the file', model)];
    this.#model.replaceChildren(...own, ...byFamily(known));
    this.#model.value = model;
    if (!this.#typed.has(this.#ceiling)) this.#ceiling.value = String(ceiling ?? '');
  }

  /** Shows the prices that were billed and the ceiling that was in force. */
  showResult({ prices, maxTokens }: ReplayResult): void {
    for (const input of this.#prices) {
      input.placeholder = String(Number(prices[priceName(input)].toPrecision(6)));
      if (!this.#typed.has(input)) input.value = input.placeholder;
    }
    this.#ceiling.placeholder = String(maxTokens);
  }

  #typedPrices(): HTMLInputElement[] {
    return this.#prices.filter((input) => this.#typed.has(input));
  }
}
