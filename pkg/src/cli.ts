#!/usr/bin/env node
import { replayCommand } from './cli/replay.js';
import { proxyCommand } from './proxy/command.js';

const args = process.argv.slice(2);
await (args[0] === 'proxy' ? proxyCommand(args.slice(1)) : replayCommand(args));
