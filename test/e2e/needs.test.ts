// Labels and secrets: which runner takes a task, and that they add no slots.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CreateTask } from '@debrief/shared/client';
import { afterEach, expect, test } from '@jest/globals';
import { cliOf } from '../support/cli.ts';
import type { TestService } from '../support/cluster.ts';
import { cleanEnv, freePort, launch, type TestProcess } from '../support/processes.ts';
import { buildRelease } from '../support/release.ts';
import { finish, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0, env: { DEBRIEF_LEASE_SECONDS: '9' } });
const started: TestProcess[] = [];
afterEach(() => Promise.all(started.splice(0).map((service) => service.end())));

async function startRunner(name: string, env: Record<string, string> = {}): Promise<TestService> {
  const runner = await cluster.startRunner({ DEBRIEF_RUNNER_NAME: name, ...env });
  started.push(runner);
  return runner;
}

const create = (script: string, fields: Partial<CreateTask> = {}) =>
  cluster.client.createTask({ ...shellTask(`${script}; ${finish()}`), ...fields });
const runnersOf = async (id: string) =>
  (await cluster.client.listRuns(id)).data.map((run) => run.runner);
const waitForError = (id: string, text: string) =>
  cluster.waitForTask(id, ({ error }) => error?.includes(text));

test('a task waits for a runner with all its labels, and says which are missing', async () => {
  await startRunner('linux', { DEBRIEF_LABELS: 'linux' });
  const { stdout } = await cliOf(cluster).debrief([
    'run',
    '--no-repo',
    '--agent',
    'shell',
    '--needs',
    'linux, gpu',
    '--json',
    shellTask(finish()).instructions,
  ]);
  const { id, needs } = JSON.parse(stdout);
  expect(needs).toEqual(['linux', 'gpu']);
  const waiting = await waitForError(id, 'lacks the label gpu (add it to DEBRIEF_LABELS).');
  expect(waiting).toMatchObject({ state: 'queued', state_reason: 'no_runner' });
  const { debrief, onTerminal } = cliOf(cluster);
  expect(await onTerminal(['ls'])).toContain('queued (no_runner)');
  expect((await debrief(['show', id])).stdout).toMatch(/Needs +linux, gpu/);
  const typo = await debrief(['run', '--no-repo', '--agent', 'shell', '--needs', 'lunix', 'x']);
  expect(typo.stderr).toContain('lacks the label lunix');
  await cluster.client.cancel(typo.stdout.trim());
  // It holds up nothing behind it.
  expect((await cluster.runTask(shellTask(finish()))).status).toBe('done');

  await startRunner('both', { DEBRIEF_LABELS: ' gpu, linux,' });
  expect((await cluster.waitForTask(id)).status).toBe('done');
  expect(await runnersOf(id)).toEqual(['both']);
  expect((await cluster.client.listRunners()).data).toContainEqual(
    expect.objectContaining({ name: 'both', labels: ['gpu', 'linux'] }),
  );
});

test('a bad label or host is refused by name', async () => {
  await expect(create(':', { needs: ['big gpu'] })).rejects.toThrow('"big gpu" is not a label');
  await expect(create(':', { sandbox: { allow_hosts: ['https://a.org'] } })).rejects.toThrow(
    '"https://a.org" is not a host',
  );
  await expect(startRunner('bad', { DEBRIEF_LABELS: 'gpu,a:b' })).rejects.toThrow(
    'DEBRIEF_LABELS: "a:b" is not a label',
  );
});

test('labels add no slots, and a freed slot goes to the most urgent task of any queue', async () => {
  const [log, gate] = [join(cluster.dir, 'order'), join(cluster.dir, 'gate')];
  const step = (name: string, wait = ':') =>
    `echo +${name} >> ${log}; ${wait}; echo -${name} >> ${log}`;
  const first = await create(step('first', waitForFile(gate)), { needs: ['a'] });
  const cancelled = await create(':', { needs: ['b'] });
  await cluster.client.cancel(cancelled.id);
  await startRunner('one', { DEBRIEF_LABELS: 'a,b', DEBRIEF_CONCURRENCY: '1' });
  await until('the first to start', () => existsSync(log));

  const rest = [
    await create(step('low'), { needs: ['a'], priority: 'low' }),
    await create(step('plain')),
    await create(step('later'), { needs: ['b'] }),
    await create(step('high'), { needs: ['b'], priority: 'high' }),
  ];
  // Another agent type has its own slot.
  const other = await cluster.runTask({
    instructions: 'Hello',
    agent: { type: 'demo' },
    needs: ['a'],
  });
  expect(other.state).not.toBe('queued');
  writeFileSync(gate, '');
  for (const { id } of [first, ...rest]) await cluster.waitForTask(id);

  expect(readFileSync(log, 'utf8').trim().split('\n')).toEqual(
    ['first', 'high', 'plain', 'later', 'low'].flatMap((name) => [`+${name}`, `-${name}`]),
  );
});

test("a project's secrets go to its tasks alone, masked, on a runner that has them all", async () => {
  await cluster.client.putProject('shop', { secrets: ['SHOP_DSN', 'SHOP_REGION'] });
  await startRunner('half', { SHOP_DSN: 'postgres://half-of-it' });
  const seen = join(cluster.dir, 'seen');
  const show = (phase: string) => `echo "${phase}=$SHOP_DSN" | tee -a ${seen}`;
  const { id } = await create(show('agent'), {
    project: 'shop',
    setup: show('setup'),
    verify: show('verify'),
  });
  await waitForError(id, 'lacks the secret SHOP_REGION');
  await cluster.waitForTask((await create(show('stranger'))).id);

  const dsn = 'postgres://shop-database';
  await startRunner('whole', { SHOP_DSN: dsn, SHOP_REGION: 'eu' });
  const done = await cluster.waitForTask(id);
  expect(await runnersOf(id)).toEqual(['whole']);
  expect(readFileSync(seen, 'utf8')).toBe(`stranger=\nsetup=${dsn}\nagent=${dsn}\nverify=${dsn}\n`);
  expect(done.brief?.evidence.verify?.output).toBe('verify=[masked]\n');
  expect(await (await cluster.client.getLog(id)).text()).toContain('agent=[masked]');
  expect(JSON.stringify(await cluster.db.collection('runners').find().toArray())).not.toContain(
    dsn,
  );
});

test("neither the release's sweep nor its runner starts a sandboxed task without a sandbox", async () => {
  const release = await buildRelease(cluster.dir);
  async function startReleased(name: string) {
    const env = { ...cluster.settings, DEBRIEF_PORT: `${await freePort()}` };
    const argv = [process.execPath, join(release, 'bin/debrief.js'), name];
    const service = launch(argv, cleanEnv(cluster.dir, env), cluster.dir);
    started.push(service);
    await service.waitForOutput(/"msg":"ready"/);
    return service;
  }
  const escaped = join(cluster.dir, 'escaped');
  const { id } = await create(`touch ${escaped}`, { sandbox: true });
  const [oldApi, oldRunner] = await Promise.all([startReleased('api'), startReleased('runner')]);

  // It sends the job a second time only if the runner took the first from the queue.
  const twoSweeps = (output: string) => output.split('sent jobs that Redis lacked').length > 2;
  await until('the old sweep to send the job twice', () => twoSweeps(oldApi.output()));
  expect(await runnersOf(id)).toEqual([]);

  // The same for a new runner that cannot make a sandbox, here for want of bubblewrap.
  await oldRunner.end();
  await startRunner('no-bwrap', { PATH: cluster.dir });
  const before = oldApi.output().length;
  await until('two more', () => twoSweeps(oldApi.output().slice(before)));
  await oldApi.end();
  expect(await runnersOf(id)).toEqual([]);
  await waitForError(id, 'lacks a sandbox');

  await startRunner('fit');
  expect((await cluster.waitForTask(id)).status).toBe('done');
  expect(existsSync(escaped)).toBe(false);
});
