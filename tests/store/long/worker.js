// The Durable Object example, with a way to put earlier turns in its table and to read its sizes.
import { wasmBytes } from '../../package/memory/wasm-memories.js';
import { Conversation as Example } from '../../../examples/durable-object/conversation.ts';

export class Conversation extends Example {
  async fetch(request) {
    const { sql } = this.ctx.storage;
    if (request.method === 'PUT') {
      for (const { role, content } of await request.json()) sql.exec('INSERT INTO messages (role, content) VALUES (?, ?)', role, content);
      return new Response();
    }
    if (!request.url.endsWith('/sizes')) return super.fetch(request);
    const stored = sql.exec('SELECT count(*) AS messages, sum(length(content)) AS bytes, (SELECT length(state) FROM compactor) AS state FROM messages').one();
    return Response.json({ ...stored, wasm: wasmBytes() });
  }
}

export default { fetch: (request, env) => env.CONVERSATIONS.getByName('long').fetch(request) };
