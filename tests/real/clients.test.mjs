// Real coding agents, unchanged, through the proxy. The model is a script behind the loopback provider, which enforces the rules.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { cache } from '../../scripts/toolchain.mjs';
import { asksForSummary } from '../fetch/histories.mjs';
import { startProxy } from '../fetch/proxy-process.mjs';
import { providerFor, sum } from '../support/agent-run.mjs';
import { exec, tempFolder } from '../support/installed.mjs';

const STEPS = 40;
const TASK = 'Read the ledger pages in order. Never change a page.';
const SUMMARY = 'Goal: read the ledger pages in order, and change none.';
const NOTE = 'I compared each entry with those on the page before it, and the totals of this ledger still agree with each other.';
const pageOf = (page) => Array.from({ length: 70 }, (_, line) => `entry ${page}-${line} moved ${page * 97 + line * 13} crates from depot ${line % 7} to yard ${page % 5}`).join('\n');

const pi = (api, model) => ({
  package: '@earendil-works/pi-coding-agent@1.12.0',
  command: ['pi', '--provider', 'local', '--model', model, '-p', TASK],
  env: { PI_OFFLINE: '1', PI_TELEMETRY: '0' },
  maxTokens: 12_000,
  settings: (url) => ['.pi/agent/models.json', JSON.stringify({ providers: { local: { baseUrl: api.startsWith('openai') ? `${url}/v1` : url, api, apiKey: 'dummy', models: [{ id: model, contextWindow: 128_000 }] } } })],
  read: (path) => ({ name: 'read', input: { path } }),
});

const CLIENTS = {
  'pi on Chat Completions': pi('openai-completions', 'gpt-5.4-mini'),
  "pi on Anthropic's Messages": pi('anthropic-messages', 'claude-sonnet-4-6'),
  Codex: {
    package: '@openai/codex@0.182.0',
    command: ['codex', 'exec', '--skip-git-repo-check', '-s', 'workspace-write', TASK],
    env: { LOCAL_KEY: 'dummy' },
    maxTokens: 21_000,
    settings: (url) => ['.codex/config.toml', `model = "scripted"
      model_provider = "local"
      check_for_update_on_startup = false
      analytics.enabled = false
      feedback.enabled = false
      features.plugins = false
      [model_providers.local]
      name = "local"
      base_url = "${url}/v1"
      env_key = "LOCAL_KEY"
      wire_api = "responses"`],
    read: (path) => ({ name: 'exec_command', input: { cmd: `cat ${path}`, login: false } }),
  },
  opencode: {
    package: 'opencode-ai@1.19.6',
    command: ['opencode', 'run', TASK],
    env: { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', OPENCODE_DISABLE_LSP_DOWNLOAD: '1', npm_config_offline: 'true' },
    maxTokens: 20_000,
    settings: (url) => ['.config/opencode/opencode.json', JSON.stringify({
      model: 'local/scripted',
      autoupdate: false,
      share: 'disabled',
      provider: { local: { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${url}/v1`, apiKey: 'dummy' }, models: { scripted: { limit: { context: 128_000, output: 4_000 } } } } },
    })],
    read: (filePath) => ({ name: 'read', input: { filePath } }),
  },
};

/** Gives the folder that holds its command. */
async function install(spec) {
  const prefix = join(cache, 'clients', spec.replace(/\W+/g, '-'));
  if (!existsSync(join(prefix, 'package-lock.json'))) await exec('npm', ['install', '--prefix', prefix, '--no-audit', '--no-fund', spec]);
  return join(prefix, 'node_modules/.bin');
}

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** It knows only what its request holds, so a page that the client failed to read ends the run. */
const scriptedModel = (read) => (request) => {
  if (asksForSummary(request)) return { text: SUMMARY };
  const { lastCall, toolNames } = request;
  if (toolNames.length === 0) return { text: 'A title' };
  const page = lastCall ? Number(/entry (\d+)-69 /.exec(lastCall.result)?.[1]) : 0;
  if (Number.isNaN(page)) return { text: `A page could not be read: ${lastCall.result}` };
  return page < STEPS ? { text: `Page ${page + 1} is next. ${NOTE}`, calls: [read(`page-${page + 1}.txt`)] } : { text: `All ${STEPS} pages are read.` };
};

for (const [name, client] of Object.entries(CLIENTS)) {
  test(`${name} finishes ${STEPS} tool steps through the proxy`, async (t) => {
    const bin = await install(client.package);
    const provider = await providerFor(t, { reply: scriptedModel(client.read) });
    const proxy = await startProxy(provider.url, '--max-tokens', String(client.maxTokens));
    t.after(proxy.stop);
    const [home, cwd] = [tempFolder(), tempFolder()];
    const [file, settings] = client.settings(proxy.url);
    write(join(home, file), settings);
    for (let page = 1; page <= STEPS; page++) write(join(cwd, `page-${page}.txt`), pageOf(page));

    // With an empty home and none of our environment, a client has no real key or address.
    const [command, ...args] = client.command;
    const running = promisify(execFile)(join(bin, command), args, { cwd, env: { PATH: process.env.PATH, HOME: home, ...client.env }, timeout: 100_000, maxBuffer: 2 ** 26 });
    running.child.stdin.end();
    const { stdout } = await running;
    const printed = await proxy.stop();

    assert.match(stdout, new RegExp(`All ${STEPS} pages are read`));
    const turns = provider.requests.filter((request) => request.toolNames.length > 0 && !asksForSummary(request));
    const compactions = printed.match(/: compacted /g)?.length ?? 0;
    const hitRate = sum(turns, 'cached') / sum(turns, 'tokens');
    assert.equal(turns.length, STEPS + 1);
    assert.ok(compactions >= 3 && compactions <= STEPS / 3, printed);
    assert.doesNotMatch(printed, /passed through|_failed/);
    assert.ok(turns.every(({ tokens, text }) => tokens <= client.maxTokens && text.includes(TASK)));
    assert.ok(turns.at(-1).text.includes(SUMMARY));
    assert.ok(hitRate > 0.6, `the cache hit rate is ${hitRate}`);
    t.diagnostic(`${compactions} compactions, ${provider.requests.filter(asksForSummary).length} summaries, cache hit rate ${hitRate.toFixed(2)}. ${printed.trim().split('\n').at(-1)}`);
  });
}
