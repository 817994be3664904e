// 10,000 turns and over 200 MB through the Durable Object example, in workerd with V8's heap capped at 64 MB.
// Usage: node bench/long-conversation.mjs [TURNS_TO_SEND]. Earlier turns are put straight into SQLite; 10000 sends them all.
import { longConversation } from '../tests/store/long/run.mjs';
import { median, print } from './speed/figures.mjs';

const { messages, bytes, state, wasm, summaries, milliseconds } = await longConversation({ turns: 10_000, sent: Number(process.argv[2] ?? 200) });
const [first, ...later] = milliseconds;
print('A long conversation in a Durable Object', [{
  Messages: messages,
  'Stored, MB': (bytes / 1e6).toFixed(0),
  'State, KB': (state / 1000).toFixed(0),
  'WebAssembly at its peak, MB': (wasm / 1e6).toFixed(0),
  Summaries: summaries,
  'First send, s': (first / 1000).toFixed(1),
  'Next 100, median ms': median(later.slice(0, 100)).toFixed(0),
  'Last 100, median ms': median(later.slice(-100)).toFixed(0),
}]);
