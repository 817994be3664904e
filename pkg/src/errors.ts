export type ErrorCode = 'invalid_options' | 'invalid_history' | 'invalid_state' | 'cannot_fit' | 'too_large';

export class CompactorError extends Error {
  override readonly name = 'CompactorError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
