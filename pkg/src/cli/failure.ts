export const EXIT = { file: 1, usage: 2 } as const;

/** Something that the user can put right, so it is shown without a stack. */
export class Failure extends Error {
  readonly exitCode: number;

  constructor(exitCode: number, message: string) {
    super(message);
    this.exitCode = exitCode;
  }
}
