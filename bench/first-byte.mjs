// The time that the proxy adds before a reply's first byte, against one that only passes requests on.
// Usage: node bench/first-byte.mjs [TURNS]. The upstream answers at once, and no summary is asked for.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { startProxy } from '../tests/fetch/proxy-process.mjs';
import { listen } from '../tests/support/listen.mjs';
import { syntheticRun } from './speed/workload.mjs';

const APIS = [
  { format: 'openai-chat', path: '/v1/chat/completions', field: 'messages', model: 'gpt-5.4' },
  { format: 'openai-responses', path: '/v1/responses', field: 'input', model: 'gpt-5.4' },
  { format: 'anthropic', path: '/v1/messages', field: 'messages', model: 'claude-sonnet-4-6' },
];
const BANDS = [[0, 0.1], [0.1, 0.4], [0.4, 1], [1, Infinity]];
const PLAIN_PROXY = '--plain-proxy';

/** @param {string} upstream */
async function servePlainProxy(upstream) {
  const { url } = await listen((incoming, response) => {
    const { method, headers } = incoming;
    incoming.pipe(request(upstream + incoming.url, { method, headers }, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))));
  });
  process.send(url);
}

/** @type {(url: string, body: Buffer) => Promise<number>} */
async function firstByteMs(url, body) {
  const start = performance.now();
  const [response] = await once(request(url, { method: 'POST' }).end(body), 'response');
  const ended = once(response, 'end');
  await once(response, 'data');
  const ms = performance.now() - start;
  await ended;
  return ms;
}

/** @type {(values: number[], share: number) => string} */
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)].toFixed(1);

/** @param {number} turns */
async function measure(turns) {
  const upstream = await listen((incoming, response) => incoming.resume().on('end', () => response.writeHead(200, { 'content-type': 'text/event-stream' }).end('data: {}\n\n')));
  const child = fork(import.meta.filename, [PLAIN_PROXY, upstream.url]);
  const [[plain], ours] = await Promise.all([once(child, 'message'), startProxy(upstream.url, '--summary-model', 'none')]);
  console.log('| Format | Body, MB | Requests | Pass-through, ms | Added: median | 95th percentile |\n|---|---|---|---|---|---|');
  for (const { format, path, field, model } of APIS) {
    const run = syntheticRun(format, turns);
    const samples = [];
    for (let turn = 0; turn < turns; turn++) {
      const body = Buffer.from(JSON.stringify({ model, stream: true, [field]: run.histories(turn) }));
      const base = await firstByteMs(plain + path, body);
      samples.push({ megabytes: body.length / 1e6, base, added: (await firstByteMs(ours.url + path, body)) - base });
    }
    for (const [from, to] of BANDS) {
      const band = samples.filter(({ megabytes }) => megabytes >= from && megabytes < to);
      if (band.length === 0) continue;
      const [base, added] = [band.map((sample) => sample.base), band.map((sample) => sample.added)];
      console.log(`| ${format} | ${from} to ${Math.min(to, band.at(-1).megabytes).toFixed(1)} | ${band.length} | ${quantile(base, 0.5)} | ${quantile(added, 0.5)} | ${quantile(added, 0.95)} |`);
    }
  }
  child.kill();
  const printed = await ours.stop();
  await upstream.close();
  if (printed.includes('passed through')) throw new Error(`Some requests were not compacted:\n${printed}`);
}

await (process.argv[2] === PLAIN_PROXY ? servePlainProxy(process.argv[3]) : measure(Number(process.argv[2] ?? 500)));
