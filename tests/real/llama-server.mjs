// A real server with a real model: llama.cpp's llama-server and SmolLM2, installed in the user's cache folder.
// Run by itself, this file only installs them.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { cache, useConda } from '../../scripts/toolchain.mjs';
import { toGguf } from './gguf.mjs';

const REPOSITORY = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const WEIGHTS = join(cache, 'smollm2-135m-instruct-q8.gguf');
const STRICT_TEMPLATE = fileURLToPath(new URL('strict.jinja', import.meta.url));
const START_TIMEOUT_MS = 120_000;

async function download(file) {
  const response = await fetch(`${process.env.HF_ENDPOINT ?? 'https://huggingface.co'}/${REPOSITORY}/resolve/main/${file}`);
  if (!response.ok) throw new Error(`${file} of ${REPOSITORY} could not be downloaded: status ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

async function install() {
  // Without micromamba, a llama.cpp on the PATH serves.
  useConda('llama', ['llama.cpp=*=cpu*']);
  if (existsSync(WEIGHTS)) return;
  const json = async (file) => JSON.parse(await download(file));
  const gguf = toGguf({
    config: await json('config.json'),
    tokenizer: await json('tokenizer.json'),
    template: (await json('tokenizer_config.json')).chat_template,
    safetensors: await download('model.safetensors'),
  });
  const [full, small] = ['full', 'small'].map((size) => `${WEIGHTS}.${size}.${process.pid}`);
  mkdirSync(cache, { recursive: true });
  writeFileSync(full, gguf);
  try {
    // Eight-bit weights run many times faster on a CPU.
    execFileSync('llama-quantize', [full, small, 'Q8_0', '1'], { stdio: 'pipe' });
    renameSync(small, WEIGHTS);
  } finally {
    rmSync(full);
  }
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/**
 * Starts the server on loopback, with one thread and one slot. It serves `/v1/chat/completions`, `/v1/responses` and
 * `/v1/messages` under `url`. `strict` swaps the model's own template for one that has tools and refuses roles out of turn.
 */
export async function startLlamaServer({ contextTokens = 2048, strict = false } = {}) {
  await install();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const options = ['-m', WEIGHTS, '--host', '127.0.0.1', '--port', port, '-c', contextTokens, '-np', 1, '-t', 1, '--jinja'];
  if (strict) options.push('--chat-template-file', STRICT_TEMPLATE);
  const server = spawn('llama-server', options.map(String), { stdio: ['ignore', 'ignore', 'pipe'] });
  const kill = () => server.kill('SIGKILL');
  process.once('exit', kill);
  let log = '';
  server.stderr.on('data', (chunk) => (log = (log + chunk).slice(-4000)));
  await once(server, 'spawn');
  const exited = once(server, 'exit');
  const isUp = () => fetch(`${url}/health`).then((response) => response.ok, () => false);
  for (const deadline = Date.now() + START_TIMEOUT_MS; !(await isUp()); await sleep(200)) {
    if (server.exitCode === null && Date.now() < deadline) continue;
    kill();
    throw new Error(`llama-server did not start:\n${log}`);
  }
  return { url, model: 'smollm2', contextTokens, close: async () => void (kill(), await exited) };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await install();
