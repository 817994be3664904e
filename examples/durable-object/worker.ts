import { isSecret } from '../secret.ts';
import type { Env } from './conversation.ts';

export { Conversation } from './conversation.ts';

export default {
  async fetch(request, env) {
    const token = request.headers.get('authorization')?.match(/^Bearer (.+)$/)?.[1];
    if (!(await isSecret(token, env.API_SECRET))) return new Response('Unauthorized', { status: 401 });

    const id = new URL(request.url).pathname.match(/^\/conversations\/([\w-]{1,64})$/)?.[1];
    if (!id) return new Response('Not found', { status: 404 });
    return env.CONVERSATIONS.getByName(id).fetch(request);
  },
} satisfies ExportedHandler<Env>;
