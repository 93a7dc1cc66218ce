// Measures each figure beside its baseline, and prints a Markdown table. Arguments pick benchmarks.
import { availableParallelism, cpus } from 'node:os';
import { claude } from './claude.ts';
import { limits } from './limits.ts';
import { summarize } from './logs.ts';
import type { Row } from './measure.ts';
import { merges } from './merging.ts';
import { followers, storage } from './output.ts';
import { latency, scaling, throughput } from './queueing.ts';
import { repository } from './repository.ts';
import { sandbox } from './sandbox.ts';
import { backlog, scale, waiting } from './store.ts';

const BENCHMARKS: Record<string, () => Promise<Row[]>> = {
  claude,
  throughput,
  latency,
  scaling,
  sandbox,
  summarize,
  storage,
  scale,
  followers,
  waiting,
  backlog,
  repository,
  merges,
  limits,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown || process.platform !== 'linux') {
  console.error(
    unknown
      ? `There is no benchmark "${unknown}". Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`
      : 'The benchmarks read /proc, and so need Linux.',
  );
  process.exit(2);
}

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
console.log('| Work | Debrief | Baseline | Result | Target |\n|---|---|---|---|---|');
for (const name of names) {
  for (const { work, measured, baseline = '', result, target, met } of await BENCHMARKS[name]!()) {
    console.log(
      `| ${work} | ${measured} | ${baseline} | ${met ? result : `**${result}, missed**`} | ${target} |`,
    );
  }
}
process.exit(0);
