// Times a replay of synthetic runs under every policy and under none. Each figure is the least of three tries.
import { replay } from 'context-compactor/replay';
import { syntheticRun } from '../tests/replay/runs.mjs';

function cpuSeconds(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

for (const steps of [468, 4687]) {
  const transcript = syntheticRun('anthropic', { steps });
  const seconds = Math.min(...Array.from({ length: 3 }, () => cpuSeconds(() => replay(transcript))));
  const megabytes = JSON.stringify(transcript).length / 1e6;
  console.log(`${transcript.messages.length} messages, ${megabytes.toFixed(1)} MB: ${seconds.toFixed(2)} s of CPU`);
}
