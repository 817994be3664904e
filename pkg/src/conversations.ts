// What the package's other entries need of the WebAssembly module. None of it is public.
export { Conversations as _Conversations } from './conversations/conversations.js';
export * as _wire from './fetch/wire.js';
