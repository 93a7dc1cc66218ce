import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { logOf, pidsIn, runsOf, waitForLog } from '../support/artifacts.ts';
import { TOKEN } from '../support/cluster.ts';
import { cleanEnv, isAlive, launch } from '../support/processes.ts';
import { ask, byRun, finish, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({
  env: {
    DEBRIEF_CONCURRENCY: '1',
    DEBRIEF_PASS_ENV: 'DEPLOY_TOKEN, REGION,MONGODB_URL',
    DEPLOY_TOKEN: 'deploy-secret-value',
    REGION: 'north',
    UNRELATED: 'private',
  },
  agents: { missing: { command: ['no-such-program'], format: 'text' } },
});

const SLEEP = 'echo pid=$$; setsid sleep 300 & echo pid=$!; echo started; wait';

async function startSleeper(script = SLEEP, fields = {}) {
  const { id } = await cluster.client.createTask({ ...shellTask(script), ...fields });
  return { id, pids: pidsIn((await waitForLog(cluster, id, /^[^]*started/))[0]) };
}

describe('a run', () => {
  test('stores both streams byte for byte', async () => {
    const task = await cluster.runTask(
      shellTask(String.raw`printf 'a\r\n\377\000b'; printf 'warning' >&2`),
    );
    const stdout = Buffer.from(await (await cluster.client.getLog(task.id)).arrayBuffer());
    expect(stdout).toEqual(Buffer.from([97, 13, 10, 255, 0, 98]));
    expect(await logOf(cluster, task.id, { stream: 'stderr' })).toBe('warning');
  });

  test("sees only the allow-listed environment, and never Debrief's secrets", async () => {
    const task = await cluster.runTask(shellTask('env'));
    const env = await logOf(cluster, task.id);
    expect(env).toContain(`DEBRIEF_TASK_ID=${task.id}\n`);
    expect(env).toContain('REGION=north\n');
    expect(env).toContain('DEPLOY_TOKEN=[masked]\n');
    expect(env).not.toMatch(/UNRELATED|MONGODB_URL|REDIS_URL|DEBRIEF_TOKEN/);
    expect(env).not.toContain(TOKEN);
  });

  test('has secrets masked in its question, its error and its check', async () => {
    const script = byRun(
      'echo "Use $DEPLOY_TOKEN?" > $DEBRIEF_QUESTION_FILE',
      'echo $DEPLOY_TOKEN >&2; exit 1',
      finish(),
    );
    const asked = await cluster.runTask({
      ...shellTask(script),
      verify: 'printf deploy-sec; sleep 0.1; echo ret-value; exit 1',
    });
    expect(asked.question?.content).toBe('Use [masked]?');
    await cluster.client.answer(asked.id, { answer: 'Yes' });
    expect((await cluster.waitForTask(asked.id)).error).toContain('[masked]');
    await cluster.client.retry(asked.id);
    expect((await cluster.waitForTask(asked.id)).brief?.evidence.verify?.output).toBe('[masked]\n');
  });

  test('that exits with an error fails, whatever it claimed', async () => {
    const task = await cluster.runTask(shellTask(`${finish()}; echo broken >&2; exit 7`));
    expect(task).toMatchObject({
      state: 'failed',
      state_reason: 'agent_error',
      status: 'waiting_on_you',
    });
    expect(task.error).toMatch(/code 7.*broken/s);
    expect(await runsOf(cluster, task.id)).toMatchObject([{ outcome: 'failed', exit_code: 7 }]);
  });

  test('that exits 0 with no result is incomplete, not done', async () => {
    const task = await cluster.runTask(shellTask('true', 'shell-claude'));
    expect(task).toMatchObject({ state: 'failed', state_reason: 'agent_error' });
    expect(await runsOf(cluster, task.id)).toMatchObject([{ outcome: 'incomplete', exit_code: 0 }]);
  });

  test('of a program that is missing says so', async () => {
    const task = await cluster.runTask({ instructions: 'Anything', agent: { type: 'missing' } });
    expect(task).toMatchObject({
      state: 'failed',
      error: expect.stringContaining('Cannot start no-such-program'),
    });
  });

  test('is ended at its timeout, though it ignores SIGTERM', async () => {
    const { id, pids } = await startSleeper(`trap '' TERM; ${SLEEP}`, { timeout_seconds: 8 });
    expect(await cluster.waitForTask(id)).toMatchObject({
      state: 'failed',
      state_reason: 'timeout',
    });
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test('spares a process that a person started in its workspace', async () => {
    const gate = join(cluster.dir, 'visited');
    const { id } = await cluster.client.createTask(shellTask(`pwd; ${waitForFile(gate)}`));
    const [, workspace] = await waitForLog(cluster, id, /(.+)\n/);
    const visitor = launch(['sleep', '300'], cleanEnv(cluster.dir), workspace);
    writeFileSync(gate, '');
    await cluster.waitForTask(id);
    expect(isAlive(visitor.pid)).toBe(true);
    await visitor.end();
  });

  test('leaves no workspace behind', async () => {
    const task = await cluster.runTask(shellTask('pwd; touch file'));
    const workspace = (await logOf(cluster, task.id)).trim();
    expect(workspace).toContain(cluster.runners[0]!.home);
    await until('the workspace to go', () => !existsSync(workspace));
  });
});

describe('setup', () => {
  test('runs in each fresh workspace, and what it starts lasts as long as the run', async () => {
    const setup = '(cd /; exec env -i sleep 300) & echo $! > server.pid; echo prepared';
    const script = `kill -0 $(cat server.pid) && echo pid=$(cat server.pid); ${byRun(ask('Go on?'), finish())}`;
    const { id } = await cluster.runTask({ ...shellTask(script), setup });
    await cluster.client.answer(id, { answer: 'Yes' });
    expect((await cluster.waitForTask(id)).status).toBe('done');
    const pids = pidsIn(
      (await logOf(cluster, id, { run: 1 })) + (await logOf(cluster, id, { run: 2 })),
    );
    expect(new Set(pids).size).toBe(2);
    expect(pids.filter(isAlive)).toEqual([]);
    expect(await logOf(cluster, id, { stream: 'stderr' })).toBe('prepared\n');
  });

  test('that fails stops the task before the agent starts', async () => {
    const task = await cluster.runTask({
      ...shellTask('echo ran'),
      setup: 'echo no compiler; exit 3',
    });
    expect(task).toMatchObject({
      state: 'failed',
      state_reason: 'setup',
      error: expect.stringContaining('no compiler'),
    });
    expect(await logOf(cluster, task.id)).toBe('');
  });
});

describe('a person', () => {
  test('can cancel a run, and its work is there for a retry', async () => {
    const { id, pids } = await startSleeper(
      byRun(`echo half > work; ${SLEEP}`, `cat work; ${finish()}`),
    );
    expect((await cluster.client.cancel(id)).status).toBe('cancelled');
    await cluster.client.retry(id);
    expect((await cluster.waitForTask(id)).status).toBe('done');
    expect(pids.filter(isAlive)).toEqual([]);
    expect(await logOf(cluster, id)).toContain('half');
    expect(await runsOf(cluster, id)).toMatchObject([
      { outcome: 'incomplete', reason: 'cancelled' },
      { outcome: 'completed' },
    ]);
  });

  test('can interrupt a run with a message, but must mean to', async () => {
    const script = byRun(
      `echo half > work; ${SLEEP}`,
      `cat work; grep -o 'Use [t]abs' <<< "$PROMPT"`,
    );
    const { id, pids } = await startSleeper(script, { max_attempts: 1 });
    await expect(cluster.client.sendMessage(id, { content: 'Use tabs' })).rejects.toMatchObject({
      problem: { status: 409 },
    });
    await cluster.client.sendMessage(id, { content: 'Use tabs', interrupt: true });
    expect((await cluster.waitForTask(id)).state).toBe('completed');
    expect(await logOf(cluster, id)).toBe('half\nUse tabs\n');
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test('who resumes a task puts it ahead of every priority', async () => {
    const [order, gate] = [join(cluster.dir, 'order'), join(cluster.dir, 'gate')];
    const note = (name: string) => `echo ${name} >> ${order}`;
    const asked = await cluster.runTask({
      ...shellTask(byRun(ask('Now?'), note('resumed'))),
      priority: 'low',
    });
    await startSleeper(`echo started; ${waitForFile(gate)}`);
    const queued = [];
    for (const priority of ['low', 'normal', 'high'] as const) {
      queued.push(await cluster.client.createTask({ ...shellTask(note(priority)), priority }));
    }
    await cluster.client.answer(asked.id, { answer: 'Yes' });
    writeFileSync(gate, '');
    await cluster.waitForTask(queued[0]!.id);
    expect(readFileSync(order, 'utf8')).toBe('resumed\nhigh\nnormal\nlow\n');
  });

  test('can answer with text that looks like an operator or a field path', async () => {
    const { id } = await cluster.runTask(shellTask(byRun(ask('Where?'), 'echo "$REST"')));
    await cluster.client.answer(id, { answer: '$HOME is fine, {"$gt": ""}' });
    expect((await cluster.waitForTask(id)).interactions?.[1]?.content).toBe(
      '$HOME is fine, {"$gt": ""}',
    );
    expect(await logOf(cluster, id)).toContain('$HOME is fine, {"$gt": ""}');
  });
});
