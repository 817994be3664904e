import { createReadStream } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { CompactorError } from 'context-compactor/replay';

const MAX_BYTES = 256e6;

/** The text of a file, or of standard input for `-`. */
export async function readText(path: string): Promise<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let [text, bytes] = ['', 0];
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 })) {
      bytes += chunk.length;
      if (bytes > MAX_BYTES) throw new CompactorError('too_large', `It is past the limit of ${MAX_BYTES / 1e6} MB.`);
      text += decoder.decode(chunk, { stream: true });
    }
    return text;
  } catch (error) {
    const { code, errno } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') throw new CompactorError('invalid_history', 'It is not UTF-8 text. Save it as UTF-8.');
    if (errno === undefined) throw error;
    throw new CompactorError('invalid_history', `It cannot be read: ${getSystemErrorMap().get(errno)?.[1] ?? code}.`);
  }
}
