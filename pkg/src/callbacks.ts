import { describeValue, plainData } from './plain.js';

/** Everything that an SDK's error may say about its cause, as one text. */
export function describeError(error: unknown, depth = 0): string {
  if (typeof error !== 'object' || error === null) return error == null ? '' : String(error);
  const fields = ['name', 'code', 'type', 'message', 'stop_reason', 'stopReason', 'responseBody', 'body', 'error', 'lastError', 'cause'];
  const parts = depth > 3 ? [] : fields.map((field) => describeError((error as Record<string, unknown>)[field], depth + 1));
  const { status, statusCode } = error as Record<string, unknown>;
  const http = [status, statusCode].find((code) => typeof code === 'number');
  return [http && `status ${http}`, ...parts].filter(Boolean).join(' ');
}

/** Settles as `work` does, unless the signal fires first. */
export function abortable<T>(work: PromiseLike<T> | T, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    Promise.resolve(work).then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}

/**
 * Awaits a callback, and gives what came of it in the form that the engine reads. Whatever goes wrong in the
 * callback is a reply too; only the caller's own signal rejects.
 */
export async function ask(callback: (signal: AbortSignal) => unknown, timeoutMs: number, signal?: AbortSignal): Promise<object> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(new DOMException(`No reply within ${timeoutMs} ms`, 'TimeoutError')), timeoutMs);
  const forward = () => controller.abort(signal?.reason);
  signal?.addEventListener('abort', forward);
  try {
    signal?.throwIfAborted();
    const reply = await abortable(callback(controller.signal), controller.signal);
    // An SDK's whole result will do: these may be getters, beside much else.
    const { text, finishReason, usage } = (typeof reply === 'object' && reply !== null ? reply : { text: reply }) as Record<string, unknown>;
    if (typeof text !== 'string') return { failure: `returned ${describeValue(reply)}, not text` };
    return plainData('The reply', { text, finishReason, usage }) as object;
  } catch (error) {
    if (signal?.aborted) throw signal.reason;
    const failure = controller.signal.aborted ? `timed out after ${timeoutMs} ms` : `threw (${describeError(error)})`;
    return { failure };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', forward);
  }
}
