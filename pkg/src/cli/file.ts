import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { CompactorError } from 'context-compactor/replay';
import { EXIT, Failure } from './failure.js';

const MAX_BYTES = 256e6;
/** Compressed logs are taken too, so that they are reported and not passed over. */
const LOG_NAME = /\.(json|jsonl|ndjson|traj)(\.gz|\.zst)?$/i;

export interface Source {
  /** `-` is standard input. */
  path: string;
  /** Not found in a folder, where other files are to be expected. */
  isNamed: boolean;
}

/** The system's own words, if the error is the system's. */
function systemProblem(error: unknown): string {
  const { code, errno } = error as NodeJS.ErrnoException;
  if (errno === undefined) throw error;
  return `It cannot be read: ${getSystemErrorMap().get(errno)?.[1] ?? code}.`;
}

async function logsIn(folder: string): Promise<Source[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch((error) => {
    throw new Failure(EXIT.file, `${error.path ?? folder}: ${systemProblem(error)}`);
  });
  const paths = entries.filter((entry) => !entry.isDirectory() && LOG_NAME.test(entry.name)).map((entry) => join(entry.parentPath, entry.name));
  if (paths.length === 0) throw new Failure(EXIT.file, `${folder}: The folder holds no .json, .jsonl or .traj file.`);
  return paths.sort().map((path) => ({ path, isNamed: false }));
}

/** The files, and the logs anywhere below the folders, each once. */
export async function findSources(paths: string[]): Promise<Source[]> {
  const sources = new Map<string, Source>();
  for (const path of paths) {
    // A path that cannot be looked at fails when it is read.
    const isFolder = path !== '-' && (await stat(path).catch(() => undefined))?.isDirectory();
    for (const source of isFolder ? await logsIn(path) : [{ path, isNamed: true }]) sources.set(resolve(source.path), source);
  }
  return [...sources.values()];
}

export async function readBytes(path: string): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 })) {
      bytes += chunk.length;
      if (bytes > MAX_BYTES) throw new CompactorError('too_large', `It is past the limit of ${MAX_BYTES / 1e6} MB.`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw new CompactorError('invalid_history', systemProblem(error));
  }
  return Buffer.concat(chunks);
}
