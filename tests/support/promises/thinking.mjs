// Claude's binding of thinking: a block is valid only after the prefix that it was generated on.
import { partsOf } from '../validity/common.mjs';
import { isReasoning } from './view.mjs';

const signatureOn = (part) => part.signature ?? (part.providerOptions ?? part.providerMetadata)?.anthropic?.signature;

export class ThinkingBinding {
  #origins = new Map();
  #numbers = new Map();
  #blocks = new WeakMap();
  #lastRequest;

  /** The model wrote this block in reply to the last request checked. */
  generated(signature) {
    this.#origins.set(signature, this.#lastRequest);
  }

  /** @param {string} head The system prompt and tools. */
  *check(head, units) {
    let prefix = this.#number(head);
    let previous;
    for (const { signature, number } of units.flatMap((unit) => this.#blocksOf(unit))) {
      if (number !== undefined) {
        prefix = this.#number(`${prefix} ${number}`);
        continue;
      }
      const origin = this.#origins.get(signature);
      if (origin && origin.prefix !== prefix) yield `thinking_rebound: ${signature} was generated on another prefix`;
      // The oldest blocks may go, but none may be missing from the middle, or come back.
      else if (origin && previous !== undefined && origin.previous !== previous) yield `thinking_gap: ${signature} did not follow ${previous}`;
      previous = signature;
    }
    this.#lastRequest = { prefix, previous };
  }

  #number(text) {
    if (!this.#numbers.has(text)) this.#numbers.set(text, this.#numbers.size);
    return this.#numbers.get(text);
  }

  #blocksOf({ role, view }) {
    if (!this.#blocks.has(view)) {
      const parts = 'content' in view.plain ? partsOf(view.plain.content) : [view.plain];
      const block = (part) => (isReasoning(part) ? { signature: signatureOn(part) } : { number: this.#number(role + JSON.stringify(part)) });
      this.#blocks.set(view, parts.map(block));
    }
    return this.#blocks.get(view);
  }
}
