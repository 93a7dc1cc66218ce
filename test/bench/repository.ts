// How soon the agent starts in a large repository, against a plain clone of it.
import { readdirSync, statfsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { logOf } from '../support/artifacts.ts';
import type { Cluster } from '../support/cluster.ts';
import { git } from '../support/git.ts';
import { doing } from '../support/landing.ts';
import { cleanEnv } from '../support/processes.ts';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';
import {
  call,
  LARGE,
  MB,
  median,
  type Row,
  ratioRow,
  runToEnd,
  timeMs,
  withCluster,
} from './measure.ts';

const FILES = 30_000;
const ANSWER_AFTER_MS = 1000;
const NOW = 'date +%s%3N';
const WORK = 'echo edit >> p0/d0/f0.ts; git commit -qam Edit; echo new > p1/new.ts';

/** Each round writes two checkouts of 120 MB, so it uses the disk only with `--large`, or if it must. */
function choosePlace() {
  const { bavail, bsize } = statfsSync('/dev/shm');
  return !LARGE && bavail * bsize > 2048 * MB
    ? { parent: '/dev/shm', rounds: 7, where: 'in memory' }
    : { parent: tmpdir(), rounds: LARGE ? 3 : 1, where: 'on disk' };
}

export async function repository(): Promise<Row[]> {
  const { parent, rounds, where } = choosePlace();
  const folder = await mkdtemp(join(parent, 'debrief-bench-'));
  try {
    const url = await createLargeRepo(folder);
    const times = await withCluster({ env: { DEBRIEF_HOME: folder } }, async (cluster) => {
      await runToEnd(cluster, { ...doing('true'), repo: { url, ref: 'empty' } });
      const found = [];
      for (let round = 0; round < rounds; round += 1) {
        await until('the runner to be idle', () => holdsNoWorkspace(folder));
        found.push({ clone: await plainClone(folder, url), ...(await askAndAnswer(cluster, url)) });
      }
      return found;
    });
    const row = (work: string, key: 'start' | 'resume', target: number) => {
      const medians = (name: 'clone' | typeof key) => median(times.map((time) => time[name]));
      const against = `${work}, 30,000 files ${where}, against a plain clone`;
      return ratioRow(against, 'ms', [medians(key), medians('clone')], 'at most', target);
    };
    return [row('POST to agent start', 'start', 1.1), row('Answer to agent start', 'resume', 0.3)];
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Its branch `empty` lets a task fill the mirror without a checkout. */
async function createLargeRepo(folder: string): Promise<string> {
  const url = join(folder, 'origin.git');
  git(folder, 'init', '--quiet', '--bare', '--initial-branch=main', url);
  const commit = (branch: string) =>
    `commit refs/heads/${branch}\ncommitter Test <test@example.com> 0 +0000\ndata 0\n`;
  const files = Array.from({ length: FILES }, (_, n) => {
    const text = `export const value${n} = ${n};\n`.repeat(20);
    const path = `p${Math.floor(n / 1000)}/d${Math.floor(n / 25)}/f${n}.ts`;
    return `M 100644 inline ${path}\ndata ${text.length}\n${text}\n`;
  });
  const input = [commit('empty'), commit('main'), ...files].join('');
  await execa('git', ['fast-import', '--quiet'], { ...asNewUser(folder), cwd: url, input });
  return url;
}

function asNewUser(home: string) {
  return { env: cleanEnv(home), extendEnv: false };
}

async function plainClone(folder: string, url: string): Promise<number> {
  const into = join(folder, 'clone');
  const ms = await timeMs(() => execa('git', ['clone', '--quiet', url, into], asNewUser(folder)));
  await rm(into, { recursive: true });
  return ms;
}

async function askAndAnswer(cluster: Cluster, url: string) {
  const script = `${NOW}; ${byRun(`${WORK}; ${ask('Go on?')}`, `test -f p1/new.ts && ${finish()}`)}`;
  const createdAt = Date.now();
  const { id } = await runToEnd(
    cluster,
    { ...shellTask(script), repo: { url } },
    'awaiting_answer',
  );
  await sleep(ANSWER_AFTER_MS);
  const answeredAt = Date.now();
  let task = await cluster.client.answer(id, { answer: 'Yes' });
  while (task.status === 'working') task = await call(cluster, `/api/tasks/${id}?wait=30`);
  if (task.status !== 'done') throw new Error(`A task ended ${task.state}: ${task.error}`);
  const startOf = async (run: number) => Number.parseInt(await logOf(cluster, id, { run }), 10);
  return { start: (await startOf(1)) - createdAt, resume: (await startOf(2)) - answeredAt };
}

/** Removing the last round's files would slow the next round's clone. */
function holdsNoWorkspace(home: string): boolean {
  const [runner = ''] = readdirSync(join(home, 'runners'));
  return readdirSync(join(home, 'runners', runner, 'kept')).length === 0;
}
