import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { get, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { formatBytes, LIMITS } from '@debrief/shared/task';
import { peakResidentMb, runsOf } from '../support/artifacts.ts';
import { type Cluster, TOKEN } from '../support/cluster.ts';
import { finish, shellTask, waitForFile } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';
import { ENDING, steps } from './logs.ts';
import {
  call,
  LARGE,
  MB,
  median,
  memoryRow,
  percentile,
  type Row,
  ratioRow,
  round,
  timeMs,
  withCluster,
} from './measure.ts';

const CHUNK = 256 * 1024;
const OUTPUT_BYTES = LARGE ? LIMITS.output : 128 * MB;

async function openEvents({ url }: Cluster, id: string): Promise<IncomingMessage> {
  const headers = { authorization: `Bearer ${TOKEN}` };
  const [response] = await once(
    get(`${url}/api/tasks/${id}/events`, { headers, agent: false }),
    'response',
  );
  return response;
}

export function storage(): Promise<Row[]> {
  return withCluster({}, async (cluster) => {
    const block = Buffer.from(steps().repeat(32));
    const copies = Math.floor((OUTPUT_BYTES - ENDING.length) / block.length);
    const megabytes = (copies * block.length) / MB;
    await writeFile(join(cluster.dir, 'block'), block);
    await writeFile(join(cluster.dir, 'ending'), ENDING);

    const script = `cd ${cluster.dir}; for i in $(seq ${copies}); do cat block; done; cat ending`;
    const { id } = await call(cluster, '/api/tasks', shellTask(script, 'shell-claude'));
    const stalled = (await openEvents(cluster, id)).pause();
    let task = await call(cluster, `/api/tasks/${id}`);
    while (task.status === 'working') task = await call(cluster, `/api/tasks/${id}?wait=30`);
    if (task.status !== 'done') throw new Error(`The task ended ${task.status}: ${task.error}`);
    const [run] = await runsOf(cluster, id);
    const seconds = (Date.parse(run!.ended_at!) - Date.parse(run!.started_at)) / 1000;
    const services = {
      API: cluster.api,
      runner: cluster.runners[0]!,
      summarizer: cluster.summarizers[0]!,
    };
    const memory = Object.entries(services).map(([name, { pid }]) =>
      memoryRow(`The ${name} meanwhile, with a stalled SSE reader`, peakResidentMb(pid), 300),
    );
    stalled.destroy();

    const raw = cluster.db.collection('raw', { writeConcern: { w: 1, journal: true } });
    const rawMs = await timeMs(async () => {
      for (let sent = 0; sent < megabytes * MB; sent += CHUNK) {
        const from = sent % (block.length - CHUNK);
        await raw.insertOne({ data: block.subarray(from, from + CHUNK) });
      }
    });
    return [
      ratioRow(
        `Storing ${formatBytes(OUTPUT_BYTES)} of an agent's output`,
        'MB/s',
        [megabytes / seconds, (megabytes / rawMs) * 1000],
        'at least',
        0.33,
      ),
      ...memory,
    ];
  });
}

const LINES = LARGE ? 200 : 100;

/** The agent prints the time, twenty times a second, so each event says how late it is. */
async function follow(cluster: Cluster, count: number) {
  const gate = join(cluster.dir, `gate-${count}`);
  const script = `${waitForFile(gate)}; for i in $(seq ${LINES}); do echo "tick $i $EPOCHREALTIME"; sleep 0.05; done; ${finish()}`;
  const { id } = await call(cluster, '/api/tasks', shellTask(script));
  const delays: number[] = [];
  const readers = await Promise.all(
    Array.from({ length: count }, async () => {
      const reader = { stream: await openEvents(cluster, id), inOrder: 0, ended: false };
      let rest = '';
      reader.stream.setEncoding('utf8').on('data', (text: string) => {
        const events = (rest + text).split('\n\n');
        rest = events.pop()!;
        for (const event of events) {
          reader.ended ||= event.includes('"status":"done"');
          const [, tick, time] = /"tick (\d+) ([\d.]+)/.exec(event) ?? [];
          if (Number(tick) === reader.inOrder + 1) reader.inOrder += 1;
          if (tick) delays.push(Date.now() - Number(time) * 1000);
        }
      });
      return reader;
    }),
  );
  await writeFile(gate, '');
  await until('every follower to see the end', () => readers.every(({ ended }) => ended));
  for (const { stream } of readers) stream.destroy();
  const lost = readers.reduce((sum, { inOrder }) => sum + LINES - inOrder, 0);
  const figures = `delay ${round(median(delays))} ms median, ${round(percentile(delays, 0.99))} ms p99; API ${round(peakResidentMb(cluster.api.pid))} MB`;
  return { lost, repeated: delays.length - (count * LINES - lost), figures };
}

export function followers(): Promise<Row[]> {
  return withCluster({}, async (cluster) => {
    const one = await follow(cluster, 1);
    const { lost, repeated, figures } = await follow(cluster, 500);
    return [
      {
        work: '500 SSE followers of one run, against 1',
        measured: figures,
        baseline: one.figures,
        result: `${lost} lost, ${repeated} repeated`,
        target: 'none lost',
        met: lost + repeated === 0,
      },
    ];
  });
}
