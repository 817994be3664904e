import { once } from 'node:events';
import { createServer } from 'node:http';

/** Serves `handler` on a free loopback port. Gives `{ url, close }`. */
export async function listen(handler) {
  // On a busy machine, an idle connection would otherwise close just as a client reuses it.
  const server = createServer({ keepAliveTimeout: 0 }, handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
