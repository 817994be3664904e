import { join } from 'node:path';
import { createServer } from 'vite';
import { tempFolder } from './installed.mjs';

/** Starts Vite's development server for a folder, on a free port and with a cache of its own. Gives `{ url, close }`. */
export async function startVite(root) {
  const cacheDir = join(tempFolder(), 'node_modules/.vite');
  const server = await createServer({ root, cacheDir, logLevel: 'error', server: { host: '127.0.0.1', port: 0, watch: null } });
  await server.listen();
  return { url: `http://127.0.0.1:${server.httpServer.address().port}`, close: () => server.close() };
}
