// Not public. What `ai-sdk` and `fetch` share, with a WebAssembly module of its own that the main entry does without.
export { Conversations, type Visit } from './sharing/conversations.js';
export type { Store } from './sharing/shelf.js';
export * from './sharing/wire.js';
