import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { logOf, runsOf } from '../support/artifacts.ts';
import {
  claudeRecord,
  finalMessage,
  finish,
  printRecords,
  SHELL_AGENTS,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster();
afterEach(() => cluster.client.deleteHolds());

const SUCCESS = printRecords(claudeRecord.text(finalMessage()), claudeRecord.result());
const UNAUTHORIZED = printRecords(
  claudeRecord.result({ is_error: true, api_error_status: 401, result: 'Invalid API key' }),
);
const limitedFor = (seconds: number) =>
  `echo '{"type":"result","subtype":"success","is_error":true,"result":"Claude AI usage limit reached|'$(( $(date +%s) + ${seconds} ))'"}'`;
const firstThen = (first: string, then = SUCCESS) =>
  `if [ $DEBRIEF_RUN = 1 ]; then ${first}; else ${then}; fi`;

test('a limit that 20 tasks would meet makes one hold, and no storm of failed runs', async () => {
  const lifted = join(cluster.dir, 'lifted');
  const script = `if [ -e ${lifted} ]; then ${SUCCESS}; else ${limitedFor(600)}; fi`;
  const created = await Promise.all(
    Array.from({ length: 20 }, () =>
      cluster.client.createTask({ ...shellTask(script, 'shell-claude'), max_attempts: 1 }),
    ),
  );
  const ids = created.map(({ id }) => id);
  for (const id of ids)
    await cluster.waitForTask(id, (task) => task.state_reason === 'rate_limit' && task.held_until);

  const { data: holds } = await cluster.client.listHolds();
  expect(holds).toMatchObject([
    { agent: 'shell-claude', account: 'default', reason: 'rate_limit' },
  ]);
  expect(Date.parse(holds[0]!.until) - Date.now()).toBeGreaterThan(400_000);
  expect((await cluster.runTask(shellTask(finish()))).status).toBe('done');
  const runs = (await Promise.all(ids.map((id) => runsOf(cluster, id)))).flat();
  expect(runs.length).toBeLessThanOrEqual(4);

  writeFileSync(lifted, '');
  await cluster.client.deleteHolds();
  for (const id of ids) expect((await cluster.waitForTask(id)).status).toBe('done');
});

test('a usage limit reported as a success is a rate limit, and the task goes on at the reset', async () => {
  const task = await cluster.runTask({
    ...shellTask(firstThen(limitedFor(3)), 'shell-claude'),
    max_attempts: 1,
  });
  expect(task.status).toBe('done');
  const [limited, resumed] = await runsOf(cluster, task.id);
  expect(limited).toMatchObject({ outcome: 'failed', reason: 'rate_limit', exit_code: 0 });
  const reset = Number(/\|(\d+)/.exec(await logOf(cluster, task.id, { run: 1 }))?.[1]);
  expect(Date.parse(resumed!.started_at)).toBeGreaterThanOrEqual(reset * 1000);
});

test("a model's hold that has run out is forgotten once a run of that model ends well", async () => {
  const holds = cluster.db.collection<Record<string, unknown> & { _id: string }>('holds');
  await holds.insertOne({
    _id: 'shell/default/default',
    account: 'default',
    agent: 'shell',
    model: 'default',
    reason: 'rate_limit',
    error: 'Limited.',
    strikes: 6,
    until: new Date(Date.now() - 1000).toISOString(),
  });
  expect((await cluster.runTask(shellTask(finish()))).status).toBe('done');
  await until('the hold to go', async () => (await holds.countDocuments()) === 0);
});

test('a passing 429, a warning and prose about limits raise no hold', async () => {
  const script = printRecords(
    { type: 'system', subtype: 'api_retry', error_status: 429, error: 'rate_limit' },
    {
      type: 'rate_limit_event',
      rate_limit_info: { status: 'allowed_warning', resetsAt: 4_000_000_000 },
    },
    claudeRecord.text(finalMessage('The API now answers 429 when its rate limit is reached.')),
    claudeRecord.result(),
  );
  expect((await cluster.runTask(shellTask(script, 'shell-claude'))).status).toBe('done');
  expect((await cluster.client.listHolds()).data).toEqual([]);
});

test('a bad login blocks the task that met it, and holds the others', async () => {
  const met = await cluster.runTask({
    ...shellTask(firstThen(UNAUTHORIZED), 'shell-claude'),
    max_attempts: 1,
  });
  expect(met).toMatchObject({ state: 'queued', state_reason: 'auth', status: 'blocked' });
  const { id } = await cluster.client.createTask(shellTask(SUCCESS, 'shell-claude'));
  expect(await cluster.waitForTask(id, (task) => task.state_reason)).toMatchObject({
    state_reason: 'auth',
    status: 'working',
  });
  expect((await cluster.client.getTask(met.id)).status).toBe('blocked');

  await cluster.client.deleteHolds();
  for (const task of [met.id, id])
    await cluster.waitForTask(task, ({ status }) => status === 'done');
});

test('a cap that lasts until a named date blocks every task behind it, whatever 429 follows', async () => {
  const gate = join(cluster.dir, 'capped');
  const slow = await cluster.client.createTask(
    shellTask(firstThen(`${waitForFile(gate)}; ${limitedFor(60)}`), 'shell-claude'),
  );
  await cluster.waitForTask(slow.id, ({ state }) => state === 'running');
  const day = new Date(Date.now() + 90 * 86_400_000).toISOString().slice(0, 10);
  const result = `You have reached your specified API usage limits. You will regain access on ${day} at 00:00 UTC.`;
  const capped = printRecords(claudeRecord.result({ is_error: true, result }));
  const met = await cluster.runTask(shellTask(firstThen(capped), 'shell-claude'));
  writeFileSync(gate, '');
  await cluster.waitForTask(slow.id, ({ state }) => state === 'queued');
  const behind = await cluster.runTask(shellTask(SUCCESS, 'shell-claude'));
  const held = { status: 'blocked', state_reason: 'billing', held_until: `${day}T00:00:00.000Z` };
  expect([met, behind]).toMatchObject([held, held]);

  await cluster.client.deleteHolds();
  for (const { id } of [slow, met, behind])
    await cluster.waitForTask(id, ({ status }) => status === 'done');
});

test('a held task moves to its fallback, with its files', async () => {
  const script = firstThen(`echo half > work; ${limitedFor(600)}`, `cat work; ${finish()}`);
  const task = await cluster.runTask({
    ...shellTask(script),
    agent: { type: 'shell-claude', fallback: [{ type: 'shell' }] },
  });
  expect(task).toMatchObject({ status: 'done', agent: { type: 'shell-claude' } });
  expect((await runsOf(cluster, task.id)).map((run) => run.agent)).toEqual([
    'shell-claude',
    'shell',
  ]);
  expect(await logOf(cluster, task.id)).toMatch(/^half/);
});

test('a bad login does not block a task that has a fallback to go to', async () => {
  const agent = { type: 'shell-claude', fallback: [{ type: 'shell' }] };
  const { id } = await cluster.client.createTask({
    ...shellTask(firstThen(UNAUTHORIZED, finish())),
    agent,
  });
  expect((await cluster.client.waitForTask(id)).status).toBe('done');
});

test('a reset time that makes no sense gives the usual hold', async () => {
  const limit = {
    type: 'rate_limit_event',
    rate_limit_info: { status: 'rejected', resetsAt: Date.now() * 2 },
  };
  const script = printRecords(
    limit,
    claudeRecord.result({ is_error: true, api_error_status: 429 }),
  );
  const { id } = await cluster.client.createTask(shellTask(script, 'shell-claude'));
  const { held_until } = await cluster.waitForTask(id, (task) => task.held_until);
  const [run] = await runsOf(cluster, id);
  expect(Date.parse(held_until!) - Date.parse(run!.ended_at!)).toBeLessThanOrEqual(30_000);
  await cluster.client.cancel(id);
});

test('a hold stops one account only', async () => {
  const { id } = await cluster.client.createTask(
    shellTask(firstThen(limitedFor(600)), 'shell-claude'),
  );
  await cluster.waitForTask(id, (task) => task.held_until);
  const other = await cluster.startRunner({
    DEBRIEF_ACCOUNT: 'second',
    DEBRIEF_RUNNER_NAME: 'other',
  });
  expect((await cluster.waitForTask(id)).status).toBe('done');
  expect((await runsOf(cluster, id))[1]?.runner).toBe('other');
  expect((await cluster.client.listHolds()).data).toMatchObject([{ account: 'default' }]);
  await other.end();
});

test('a task says that no runner offers its type, and starts when one does', async () => {
  const env = { DEBRIEF_AGENTS_FILE: join(cluster.dir, 'rare.json') };
  writeFileSync(env.DEBRIEF_AGENTS_FILE, JSON.stringify({ rare: SHELL_AGENTS.shell }));
  const runner = await cluster.startRunner(env);
  await runner.end();
  await until(
    'the runner to leave',
    async () => (await cluster.client.listRunners()).data.length === 1,
  );

  const ran = join(cluster.dir, 'ran');
  const { id } = await cluster.client.createTask({
    ...shellTask(`touch ${ran}; ${finish()}`),
    agent: { type: 'rare' },
  });
  await cluster.waitForTask(id, (task) => task.state_reason === 'no_runner');
  expect(existsSync(ran)).toBe(false);
  await cluster.startRunner(env);
  const task = await cluster.waitForTask(id);
  expect([task.status, task.state_reason]).toEqual(['done', undefined]);
});
