import { once } from 'node:events';

/** Keeps wrangler off the network. */
export const WRANGLER_OFFLINE = { WRANGLER_SEND_METRICS: 'false', WRANGLER_SEND_ERROR_REPORTS: 'false', CLOUDFLARE_CF_FETCH_ENABLED: 'false', WRANGLER_HIDE_BANNER: 'true' };

/**
 * Bundles a Worker with wrangler and runs it in workerd on a free port.
 * Give `config`, the path of a wrangler file, or `main`, the path of a script.
 * `persist` is a folder for storage that outlives `close()`. `inspect` makes `inspector()` available.
 */
export async function startWorker({ config, main, vars = {}, persist = false, inspect = false }) {
  Object.assign(process.env, WRANGLER_OFFLINE);
  const { unstable_startWorker } = await import('wrangler');
  const worker = await unstable_startWorker({
    ...(config ? { config } : { name: 'test', entrypoint: main, compatibilityDate: '2026-12-01' }),
    // A developer's own `.dev.vars` must not point a test at a real provider.
    envFiles: ['none'],
    bindings: Object.fromEntries(Object.entries(vars).map(([name, value]) => [name, { type: 'secret_text', value }])),
    dev: { server: { hostname: '127.0.0.1', port: 0 }, inspector: inspect && { port: 0 }, persist, watch: false, remote: false, logLevel: 'error' },
  });
  // After a failed build, wrangler would wait for ever for the files to change.
  const failure = await Promise.race([
    once(worker.raw, 'reloadComplete').then(() => undefined),
    once(worker.raw, 'buildFailed').then(([{ cause }]) => cause),
  ]).catch((error) => error);
  if (failure) {
    await worker.dispose();
    throw failure;
  }
  const { origin } = await worker.url;
  return {
    url: origin,
    fetch: (path, init) => fetch(origin + path, init),
    inspector: async () => connect(await worker.inspectorUrl),
    close: () => worker.dispose(),
  };
}

/** A DevTools protocol session: `{ send(method, params), close() }`. */
async function connect(url) {
  const socket = new WebSocket(url, { headers: { origin: 'http://localhost' } });
  const waiting = new Map();
  socket.addEventListener('message', ({ data }) => {
    const { id, result, error } = JSON.parse(data);
    if (error) waiting.get(id)?.reject(new Error(error.message));
    else waiting.get(id)?.resolve(result);
  });
  await once(socket, 'open');
  return {
    send(method, params = {}) {
      const id = waiting.size + 1;
      waiting.set(id, Promise.withResolvers());
      socket.send(JSON.stringify({ id, method, params }));
      return waiting.get(id).promise;
    },
    close: () => socket.close(),
  };
}
