export type ErrorCode = 'invalid_options' | 'invalid_history' | 'invalid_state' | 'cannot_fit' | 'too_large' | 'internal';

export class CompactorError extends Error {
  override readonly name = 'CompactorError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  /** Each entry of the package bundles its own copy of this class, and all of them count as one. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    if (this !== CompactorError) return super[Symbol.hasInstance](value);
    return value instanceof Error && value.name === 'CompactorError' && 'code' in value;
  }
}

/** The engine throws plain `{ code, message }` objects. Anything else is the caller's own, and passes unchanged. */
export function typed(thrown: unknown): unknown {
  const { code, message } = (thrown ?? {}) as { code?: ErrorCode; message?: string };
  return code && message && Object.getPrototypeOf(thrown) === Object.prototype ? new CompactorError(code, message) : thrown;
}
