// Feeds values whole to `src/conversations/fingerprint.rs`.
import { sharingModule } from './module.js';
import { Tape } from '../tape.js';

const MAX_CHARACTERS = 256e6;
const CHUNK_BYTES = 1 << 20;

function bytesOf(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
}

/** `subject` names the value in an error: a message's index, or words. */
export function fingerprint(earlier: string, value: unknown, subject: string | number): string {
  const leaves: unknown[] = [];
  const tape = new Tape('invalid_history', '', MAX_CHARACTERS, leaves);
  tape.subject = subject;
  const written = tape.write(value).take();
  return sharingModule.run(({ fingerprintThen, fingerprintThenBytes }) => {
    let chain = fingerprintThen(earlier, written);
    // A tape holds only the ends of binary data.
    for (const leaf of leaves) {
      const bytes = bytesOf(leaf);
      for (let at = 0; bytes && at < bytes.length; at += CHUNK_BYTES) chain = fingerprintThenBytes(chain, bytes.subarray(at, at + CHUNK_BYTES));
    }
    return chain;
  });
}

/** For each message, the fingerprint of `scope` and the history up to and including it. */
export function prefixFingerprints(scope: unknown, history: readonly unknown[]): string[] {
  let chain = fingerprint('', { scope }, 'The request');
  return history.map((message, index) => (chain = fingerprint(chain, message, index)));
}
