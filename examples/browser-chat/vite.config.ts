import { defineConfig } from 'vite';
import { chat, route, summarize } from './server.ts';

// The compactor needs no plugin. This one is the chat's server.
export default defineConfig({
  plugins: [{
    name: 'chat-api',
    // The function that is returned runs after Vite has set up its check of the Host header.
    configureServer: ({ middlewares }) => () => {
      middlewares.use('/api/chat', route(chat)).use('/api/summarize', route(summarize));
    },
  }],
});
