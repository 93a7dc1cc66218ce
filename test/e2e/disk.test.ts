import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connectStore } from '@debrief/shared/store';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execaSync } from 'execa';
import { runsOf } from '../support/artifacts.ts';
import { describeIf } from '../support/needs.ts';
import { cleanEnv, DEBRIEF, launch, type TestProcess } from '../support/processes.ts';
import { byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0, env: { DEBRIEF_LEASE_SECONDS: '6' } });

test('a database that cannot be set up for lack of space names the disk', async () => {
  const demand = (megabytes: number) =>
    cluster.db.admin().command({ setParameter: 1, indexBuildMinAvailableDiskSpaceMB: megabytes });
  const { was } = await demand(8_000_000);
  const connecting = connectStore(`${cluster.mongod.url}-new`, 0).finally(() => demand(was));
  await expect(connecting).rejects.toThrow("MongoDB's disk is nearly full");
});

// A small file system needs a mount namespace, which only Linux has.
const UNSHARE = ['unshare', '--map-root-user', '--mount'];
const canMount = !execaSync('unshare', [...UNSHARE.slice(1), 'true'], { reject: false }).failed;
const REMEDY = `They need Linux, and \`${UNSHARE.join(' ')} true\` to succeed.`;

describeIf(canMount, REMEDY)('a runner with a small disk', () => {
  let runner: TestProcess;
  let filler: string;
  const problem = async () =>
    (await cluster.client.listRunners()).data.find(({ name }) => name === 'small')?.problem;

  beforeAll(async () => {
    const home = join(cluster.dir, 'small');
    await mkdir(home);
    const mountAndRun = 'mount -t tmpfs -o size=16m tmpfs "$HOME" && exec "$@"';
    runner = launch(
      [...UNSHARE, 'sh', '-c', mountAndRun, 'sh', process.execPath, DEBRIEF, 'runner'],
      cleanEnv(home, { ...cluster.settings, DEBRIEF_RUNNER_NAME: 'small' }),
    );
    await runner.waitForOutput(/"msg":"ready"/);
    filler = `/proc/${runner.pid}/root${home}/filler`;
  });
  afterAll(() => runner?.end('SIGKILL'));

  test('stands down while it is full, says why, and fails no task', async () => {
    await expect(writeFile(filler, Buffer.alloc(17_000_000))).rejects.toThrow('ENOSPC');
    const create = () => cluster.client.createTask({ ...shellTask(finish()), max_attempts: 1 });
    const tasks = await Promise.all(Array.from({ length: 8 }, create));
    expect(await cluster.waitForTask(tasks[0]!.id, (task) => task.error)).toMatchObject({
      state_reason: 'no_runner',
      error: expect.stringContaining('The runner small has stood down. Its disk is full'),
    });

    const healthy = await cluster.startRunner({ DEBRIEF_RUNNER_NAME: 'healthy' });
    for (const { id } of tasks) {
      expect((await cluster.waitForTask(id)).status).toBe('done');
      expect(await runsOf(cluster, id)).toMatchObject([{ runner: 'healthy' }]);
    }
    await healthy.end();
    await rm(filler);
    await until('it to take work again', async () => (await problem()) === undefined);
  });

  test('spends no attempt on a run during which it filled up', async () => {
    const script = byRun('exec head -c 17000000 /dev/zero > ~/filler', finish());
    const { id } = await cluster.client.createTask({ ...shellTask(script), max_attempts: 1 });
    await until('the run to end', async () => (await runsOf(cluster, id))[0]?.ended_at);
    await until('it to stand down', problem);
    await cluster.startRunner();
    expect((await cluster.waitForTask(id)).status).toBe('done');
    expect((await runsOf(cluster, id))[0]).toMatchObject({
      runner: 'small',
      reason: 'runner_disk',
    });
  });
});
