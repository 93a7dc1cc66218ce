// Measures each figure beside its baseline, and prints a Markdown table. Arguments pick benchmarks.
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { claude } from './claude.ts';
import { limits } from './limits.ts';
import { summarize } from './logs.ts';
import { LARGE, MB, type Row } from './measure.ts';
import { merges } from './merging.ts';
import { followers, storage } from './output.ts';
import { latency, scaling, throughput } from './queueing.ts';
import { repository } from './repository.ts';
import { sandbox } from './sandbox.ts';
import { scale } from './store.ts';
import { waiting } from './waiting.ts';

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
  repository,
  merges,
  limits,
};

const named = process.argv.slice(2).filter((argument) => argument !== '--large');
// `limits` alone writes several gigabytes.
const usual = Object.keys(BENCHMARKS).filter((name) => LARGE || name !== 'limits');
const names = named.length > 0 ? named : usual;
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
// The kernel adds in what each child wrote, once it has ended.
const written = /^write_bytes: (\d+)/m.exec(readFileSync('/proc/self/io', 'utf8'))?.[1];
const [seconds, mb] = [process.uptime(), Number(written) / MB].map(Math.round);
console.log(`\nIt took ${seconds} s, and wrote ${mb} MB to the disk.`);
process.exit(0);
