/** One line that is rewritten in place, on a terminal only. */
export class Progress {
  readonly #terminal: NodeJS.WriteStream | undefined;
  #shown = '';
  #file = '';

  constructor(stream: NodeJS.WriteStream) {
    this.#terminal = stream.isTTY && process.env.TERM !== 'dumb' ? stream : undefined;
  }

  readonly onReplayed = (done: number, total: number): void => this.show(`${this.#file}Replaying ${Math.floor((100 * done) / total)}%`);

  startFile(nth: number, files: number): void {
    this.#file = `File ${nth} of ${files}: `;
    this.show(`${this.#file}Reading`);
  }

  show(text: string): void {
    if (text !== this.#shown) this.#terminal?.write(`\r\x1b[K${text}`);
    this.#shown = text;
  }

  clear(): void {
    this.show('');
  }
}
