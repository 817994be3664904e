// What the proxy prints. No header, query or body ever comes here.
import type { Report } from 'context-compactor';
import type { Outcome, RequestInfo } from '../fetch/types.js';

const MAX_REMEMBERED = 200;
/** Between compactions, the running saving is printed this often. */
const REQUESTS_PER_TOTAL = 20;

const count = (number: number): string => number.toLocaleString('en-US');
const size = (bytes: number): string => (bytes < 1e6 ? `${Math.round(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`);

export class Log {
  readonly #isDry: boolean;
  readonly #said = new Set<string>();
  readonly #totals = { requests: 0, bytes: 0, compactedBytes: 0, saving: 0, priced: 0 };
  #isTotalDue = false;

  constructor(isDry: boolean) {
    this.#isDry = isDry;
  }

  /** Model names and paths come from clients, and must not steer the terminal. */
  line(text: string): void {
    console.log(`${new Date().toTimeString().slice(0, 8)} ${text.replace(/\p{C}/gu, ' ')}`);
  }

  once(text: string): void {
    if (this.#said.has(text)) return;
    if (this.#said.size >= MAX_REMEMBERED) this.#said.clear();
    this.#said.add(text);
    this.line(text);
  }

  report({ compacted, tokensBefore, tokens, cause, warnings }: Report, { model }: RequestInfo): void {
    for (const warning of warnings) this.once(`${model}: ${warning}`);
    if (!compacted) return;
    this.line(`${model}: ${this.#isDry ? 'would have compacted' : 'compacted'} ${count(tokensBefore)} tokens to ${count(tokens)} (${cause})`);
    this.#isTotalDue = true;
  }

  outcome({ bytes, compactedBytes, saving }: Outcome): void {
    const totals = this.#totals;
    totals.requests++;
    totals.bytes += bytes;
    totals.compactedBytes += compactedBytes;
    totals.saving += saving ?? 0;
    if (saving !== null) totals.priced++;
    if (this.#isTotalDue || totals.requests % REQUESTS_PER_TOTAL === 0) this.total();
  }

  total(): void {
    const { requests, bytes, compactedBytes, saving, priced } = this.#totals;
    this.#isTotalDue = false;
    const sent = `${this.#isDry ? 'would have sent' : 'sent'} ${size(compactedBytes)} of ${size(bytes)}`;
    const dollars = `about $${Math.abs(saving).toFixed(Math.abs(saving) < 1 ? 3 : 2)}`;
    const balance = saving < 0 ? `paid ${dollars} more, since a compaction costs before it saves` : `saved ${dollars}`;
    const money = priced === 0 ? 'no prices are known for the saving' : this.#isDry ? `would have ${balance} (summaries left out)` : balance;
    this.line(`So far: ${count(requests)} ${requests === 1 ? 'request' : 'requests'}, ${sent}; ${money}`);
  }
}
