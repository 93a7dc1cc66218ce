import { Agent, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CreateTask, Task } from '@debrief/shared/client';
import { type Cluster, type ClusterOptions, startCluster, TOKEN } from '../support/cluster.ts';

export interface Row {
  work: string;
  measured: string;
  baseline?: string;
  /** What is held against the target. */
  result: string;
  target: string;
  met: boolean;
}

export const MB = 1024 * 1024;

/** The larger sizes, which take half an hour and write several gigabytes. */
export const LARGE = process.argv.includes('--large');

export const withCommas = (number: number) => number.toLocaleString('en');

export function ratioRow(
  work: string,
  unit: string,
  [measured, baseline]: [number, number],
  bound: 'at least' | 'at most',
  target: number,
): Row {
  const ratio = measured / baseline;
  return {
    work,
    measured: `${round(measured)} ${unit}`,
    baseline: `${round(baseline)} ${unit}`,
    result: `${ratio.toFixed(2)}×`,
    target: `${bound} ${target}×`,
    met: bound === 'at least' ? ratio >= target : ratio <= target,
  };
}

export function memoryRow(work: string, mb: number, limit: number): Row {
  const measured = `${round(mb)} MB`;
  return { work, measured, result: measured, target: `under ${limit} MB`, met: mb < limit };
}

export function noneRow(work: string, found: number): Row {
  return { work, measured: `${found}`, result: `${found}`, target: 'none', met: found === 0 };
}

export function round(value: number): number {
  return Number(value.toPrecision(3));
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[
    Math.min(values.length - 1, Math.floor(values.length * share))
  ]!;
}

export const median = (values: number[]) => percentile(values, 0.5);

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Takes turns, so that a slow spell of the machine falls on both. Returns the two medians. */
export async function alternate(
  rounds: number,
  first: () => Promise<number>,
  second: () => Promise<number>,
): Promise<[number, number]> {
  const results: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round += 1) {
    results[0].push(await first());
    results[1].push(await second());
  }
  return [median(results[0]), median(results[1])];
}

export async function withCluster<T>(
  options: ClusterOptions,
  work: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const cluster = await startCluster(options);
  return work(cluster).finally(cluster.stop);
}

/** Does `work` `count` times, `width` at once. */
export async function inParallel(
  count: number,
  width: number,
  work: (index: number) => Promise<unknown>,
) {
  let next = 0;
  const lane = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}

const agent = new Agent({ keepAlive: true });

/** Plain `node:http`: `fetch` would take a good part of the cores that are being measured. */
export function call<T = Task>(
  { url }: Pick<Cluster, 'url'>,
  path: string,
  body?: CreateTask,
): Promise<T> {
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  return new Promise((resolve, reject) => {
    request(url + path, { agent, headers, method: body ? 'POST' : 'GET' }, (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (part: string) => (text += part));
      response.on('end', () =>
        response.statusCode! < 300 ? resolve(JSON.parse(text)) : reject(new Error(text)),
      );
    })
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

/** From the POST until the task is in the wanted state. It fails on any other end. */
export async function runToEnd(
  cluster: Cluster,
  body: CreateTask,
  state = 'completed',
): Promise<Task> {
  let task = await call(cluster, '/api/tasks', body);
  while (task.status === 'working') task = await call(cluster, `/api/tasks/${task.id}?wait=30`);
  if (task.state !== state) throw new Error(`A task ended ${task.state}: ${task.error}`);
  return task;
}

/** Tasks a second, from the first POST until the last is `completed`. */
export async function tasksPerSecond(
  cluster: Cluster,
  type: string,
  count: number,
): Promise<number> {
  const tasks = cluster.db.collection('tasks');
  // By an index, since a hundred thousand other tasks may be stored.
  const completed = { state: 'completed', position: { $gte: new Date().toISOString() } };
  const deadline = Date.now() + 300_000;
  const ms = await timeMs(async () => {
    await inParallel(count, 8, () =>
      call(cluster, '/api/tasks', { instructions: 'Nothing', agent: { type } }),
    );
    while ((await tasks.countDocuments(completed)) < count) {
      if (Date.now() > deadline) throw new Error(`Not all of ${count} tasks completed.`);
      await sleep(50);
    }
  });
  return (count / ms) * 1000;
}
