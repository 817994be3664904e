// Runs an example. Without an API key, it talks to the synthetic provider that the tests use.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from './shell.mjs';

/** @type {Record<string, { provider: string, node?: string, vite?: string, wrangler?: string }>} */
const EXAMPLES = {
  fetch: { provider: 'ANTHROPIC', node: 'fetch.ts' },
  'anthropic-loop': { provider: 'ANTHROPIC', node: 'anthropic-loop.ts' },
  'openai-loop': { provider: 'OPENAI', node: 'openai-loop.ts' },
  'ai-sdk': { provider: 'ANTHROPIC', node: 'ai-sdk.ts' },
  langchain: { provider: 'ANTHROPIC', node: 'langchain.ts' },
  'openai-agents': { provider: 'OPENAI', node: 'openai-agents/main.ts' },
  'browser-chat': { provider: 'ANTHROPIC', vite: 'browser-chat' },
  'durable-object': { provider: 'ANTHROPIC', wrangler: 'durable-object/wrangler.jsonc' },
  'cloudflare-agents': { provider: 'ANTHROPIC', wrangler: 'cloudflare-agents/wrangler.jsonc' },
  gateway: { provider: 'ANTHROPIC', wrangler: 'gateway/wrangler.jsonc' },
};

/** Wrangler takes secrets from a file, which keeps them off its command line. */
function secretsFile() {
  if (!process.env.API_SECRET) console.log(`API_SECRET is ${(process.env.API_SECRET = randomUUID())} for this run.`);
  const folder = mkdtempSync(join(tmpdir(), 'context-compactor-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const { API_SECRET, ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL } = process.env;
  const secrets = Object.entries({ API_SECRET, ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, UPSTREAM_KEY: ANTHROPIC_API_KEY, UPSTREAM: ANTHROPIC_BASE_URL });
  writeFileSync(join(folder, '.env'), secrets.filter(([, value]) => value).map(([name, value]) => `${name}='${value}'\n`).join(''));
  return join(folder, '.env');
}

const [name = '', ...args] = process.argv.slice(2);
const example = EXAMPLES[name];
if (!example) {
  console.error(`Name an example: npm run example -- ${Object.keys(EXAMPLES).join(' | ')}`);
  process.exit(1);
}

if (!process.env[`${example.provider}_API_KEY`]) {
  console.log(`${example.provider}_API_KEY is not set, so the replies come from a synthetic provider on this machine.`);
  const { startProvider } = await import(new URL('../tests/support/provider.mjs', import.meta.url).href);
  Object.assign(process.env, (await startProvider()).env);
}

const { node, vite, wrangler } = example;
const [command, ...rest] = wrangler ? ['wrangler', 'dev', '--config', wrangler, '--env-file', secretsFile()] : vite ? ['vite', vite] : ['node', node ?? ''];
const child = spawn(command, [...rest, ...args], { cwd: join(root, 'examples'), stdio: 'inherit' });
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM'])) process.on(signal, () => child.kill(signal));
const [status] = await once(child, 'exit');
process.exit(status ?? 1);
