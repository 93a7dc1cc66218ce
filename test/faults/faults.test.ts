// DEBRIEF_TEST_SEED picks the workload and the order of the faults. Timing is the machine's.
import { existsSync, readFileSync } from 'node:fs';
import type { Task, TaskStreamEvent } from '@debrief/shared/client';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { logOf, runsOf } from '../support/artifacts.ts';
import { createRepo, git } from '../support/git.ts';
import { isAlive } from '../support/processes.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';
import { LEASE_SECONDS, startFleet } from './fleet.ts';
import { seededRandom } from './random.ts';
import { createUsers, LINES_PER_RUN } from './users.ts';

const SEED = process.env.DEBRIEF_TEST_SEED ?? '1';
const ROUNDS = 2;
const BATCH = 11;

/** Checks a few at a time. One by one, the round trips for 220 tasks take longer than their runs. */
async function checkEach<Item>(items: Iterable<Item>, check: (item: Item) => Promise<void>) {
  const queue = [...items].values();
  const checkers = Array.from({ length: 8 }, async () => {
    for (const item of queue) await check(item);
  });
  await Promise.all(checkers);
}

describe(`through every kind of fault (seed ${SEED})`, () => {
  const cluster = useCluster({
    runners: 0,
    summarizers: 0,
    env: { DEBRIEF_LEASE_SECONDS: `${LEASE_SECONDS}`, DEBRIEF_CHECKPOINT_SECONDS: '1' },
  });
  let fleet: Awaited<ReturnType<typeof startFleet>>;
  let users: ReturnType<typeof createUsers>;
  let repo: string;
  const tasks = new Map<string, Task>();

  beforeAll(async () => {
    const order = seededRandom(`${SEED}/faults`);
    repo = createRepo(cluster.dir);
    fleet = await startFleet(cluster, order);
    users = createUsers(fleet.urls, cluster.dir, repo, seededRandom(`${SEED}/tasks`));
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const fault of order.shuffled(Object.values(fleet.faults))) {
        await Promise.all([users.postBatch(BATCH), fault()]);
      }
    }
    const unfinished = () =>
      cluster.db.collection('tasks').countDocuments({ status: { $ne: 'done' } });
    // The first test names those that are stuck.
    await until('every task to end', async () => (await unfinished()) === 0, 1_200_000).then(
      users.finished,
      () => {},
    );
    await checkEach(
      users.posted,
      async ({ id }) => void tasks.set(id, await cluster.client.getTask(id)),
    );
  }, 3_000_000);

  afterAll(async () => {
    users?.leave();
    await fleet?.close();
  });

  test('no task is lost, stored twice or stuck', async () => {
    expect(tasks.size).toBeGreaterThanOrEqual(200);
    expect(await cluster.db.collection('tasks').countDocuments()).toBe(tasks.size);
    const stuck = [...tasks.values()].filter(({ status }) => status !== 'done');
    expect(stuck.map(({ id, state, error }) => ({ id, state, error }))).toEqual([]);
  });

  test('the faults struck runs, and took down no other service', async () => {
    expect(
      await cluster.db.collection('runs').countDocuments({ reason: 'runner_lost' }),
    ).toBeGreaterThan(0);
    expect(
      fleet.members
        .filter(({ process }) => !isAlive(process.pid))
        .map(({ process }) => process.output().slice(-2000)),
    ).toEqual([]);
  });

  test('an accepted answer is stored once, and reaches the agent', () => {
    for (const { id, asks, accepted } of users.posted) {
      const { interactions = [], summary } = tasks.get(id)!;
      expect(interactions.map(({ type }) => type)).toEqual(asks ? ['question', 'answer'] : []);
      const stored = interactions[1]?.content ?? '';
      // An answer whose reply was lost is stored without having been seen accepted.
      expect([[], [stored]]).toContainEqual(accepted);
      expect(summary).toContain(`got [${stored}]`);
    }
  });

  test('each task has one accepted result: that of its last run', async () => {
    await checkEach(tasks, async ([id, task]) => {
      const runs = await runsOf(cluster, id);
      expect(runs.map(({ number }) => number)).toEqual(runs.map((_, i) => i + 1));
      expect(runs.filter(({ ended_at }) => !ended_at)).toEqual([]);
      expect(runs.filter(({ outcome }) => outcome === 'completed')).toEqual([runs.at(-1)]);
      expect(task.summary).toContain(`Run ${runs.length} got`);
      expect(await (await cluster.client.getDiff(id)).text()).toMatch(
        new RegExp(`^\\+${runs.length}$`, 'm'),
      );
      if (task.git) expect(git(repo, 'rev-parse', task.git.branch)).toBe(task.git.head_sha);
    });
  });

  test('a runner ended only runs that it had claimed', () => {
    const runsIn = (log: string, event: string) =>
      [...log.matchAll(new RegExp(`"task":"(\\w+)","run":(\\d+),.*"msg":"${event}"`, 'g'))].map(
        ([, task, run]) => `${task}/${run}`,
      );
    const logs = fleet.logs();
    expect(logs.flatMap((log) => runsIn(log, 'run_ended')).length).toBeGreaterThan(tasks.size);
    for (const log of logs) {
      const claimed = new Set(runsIn(log, 'claimed'));
      expect(runsIn(log, 'run_ended').filter((run) => !claimed.has(run))).toEqual([]);
    }
  });

  test('no two agents ever worked on one task, and no process is left', () => {
    const { overlaps, pids } = users.files;
    expect(existsSync(overlaps) ? readFileSync(overlaps, 'utf8') : '').toBe('');
    const started = readFileSync(pids, 'utf8').trim().split(/\s+/).map(Number);
    expect(started.length).toBeGreaterThanOrEqual(2 * tasks.size);
    // An id may have been given out again, so the folder tells whether the process is still ours.
    const isOurs = (pid: number) =>
      isAlive(pid) && readFileSync(`/proc/${pid}/environ`, 'utf8').includes(cluster.dir);
    const services = new Set(fleet.members.map(({ process }) => process.pid));
    expect(started.filter((pid) => !services.has(pid) && isOurs(pid))).toEqual([]);
  });

  test('events replay with no gap or repeat, just as followers saw them live', async () => {
    await checkEach(users.posted, async ({ id, followed }) => {
      // The replay of a stuck task would never end.
      expect(tasks.get(id)!.status).not.toBe('working');
      const replayed: TaskStreamEvent[] = [];
      for await (const event of cluster.client.taskEvents(id)) {
        if (event.event !== 'task') replayed.push(event);
        else if (event.data.status !== 'working') break;
      }
      if (followed) expect(followed).toEqual(replayed);

      for (const { number } of await runsOf(cluster, id)) {
        const text = replayed
          .map((e) => (e.event === 'text' && e.data.run === number ? e.data.text : ''))
          .join('');
        expect(text).toBe(await logOf(cluster, id, { run: number }));
        const lines = Array.from(
          { length: LINES_PER_RUN },
          (_, i) => `run ${number} line ${i + 1}\n`,
        ).join('');
        expect(text.slice(0, lines.length)).toBe(lines.slice(0, text.length));
      }
    });
  });
});
