// The bridge to ACP agents, with one that misbehaves to order.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { cliOf } from '../support/cli.ts';
import { isAlive, ROOT } from '../support/processes.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const KEY = 'made-up secret of a project';
const cluster = useCluster({
  env: { PROJECT_KEY: KEY, DEBRIEF_PASS_ENV: 'PROJECT_KEY' },
  agents: {
    acp: { command: [process.execPath, `${ROOT}/test/support/acp-agent.mjs`], protocol: 'acp' },
    absent: { command: ['no-such-program'], protocol: 'acp' },
  },
});
afterEach(() => cluster.client.deleteHolds());

async function start(act: string, model?: string) {
  const file = join(cluster.dir, randomUUID());
  const instructions = `<act>${act} ${file}</act>`;
  const agent = { type: 'acp', model };
  const { id } = await cluster.client.createTask({ instructions, agent, max_attempts: 1 });
  const notes = () => readFileSync(file, 'utf8');
  return { id, notes, survivors: () => notes().match(/\d+/g)!.map(Number).filter(isAlive) };
}

function firstRun(id: string) {
  return until('the run to end', async () => {
    const run = (await cluster.client.listRuns(id)).data.at(-1);
    return run?.ended_at && run;
  });
}

test("an agent gets its model, each run's cost counts, and `logs --pretty` shows what it did", async () => {
  const { id, survivors } = await start('finish', 'large');
  await cluster.waitForTask(id);
  await cluster.client.sendMessage(id, { content: 'Once more' });
  const task = await cluster.waitForTask(id);
  expect(task).toMatchObject({ status: 'done', cost_usd: 0.5 });
  expect(survivors()).toEqual([]);

  const { debrief } = cliOf(cluster);
  const { stdout } = await debrief(['logs', id, '--pretty']);
  expect(stdout).toContain(
    'Run 2\n> bash npm test\n    (failed)\n    1 \\u001b]0;title\\u0007failing\nOutcome: finished\n## Summary\nUsed large and [masked]\n',
  );
  expect((await debrief(['logs', id, '--pretty', '--follow'])).stdout).toBe(stdout);
});

test.each([
  ['crash', 'agent_error', 'exited with code 3'],
  ['garbage', 'agent_error', 'prints text that is not ACP'],
  ['cutOff', 'agent_error', 'max_tokens'],
  ['limited', 'rate_limit', 'Slow down'],
])('the act "%s" ends as %s, and leaves no process', async (act, reason, words) => {
  const { id, survivors } = await start(act);
  expect(await firstRun(id)).toMatchObject({ reason, error: expect.stringContaining(words) });
  expect(survivors()).toEqual([]);
  // A task that was rate-limited waits to run again.
  if (reason === 'rate_limit') await cluster.client.cancel(id);
});

test('a program that is not there is named', async () => {
  const task = await cluster.runTask({
    instructions: 'x',
    agent: { type: 'absent' },
    max_attempts: 1,
  });
  expect(task).toMatchObject({
    state: 'failed',
    error: expect.stringContaining('no-such-program'),
  });
});

test('activity is live, and a cancel reaches the agent as `session/cancel`', async () => {
  const { id, notes, survivors } = await start('hang');
  for await (const { event, data } of cluster.client.taskEvents(id)) {
    if (event === 'text' && data.text === 'Still thinking') break;
  }
  await cluster.client.cancel(id);
  await firstRun(id);
  expect(notes()).toContain('cancelled');
  expect(survivors()).toEqual([]);
});

test('one that hangs ends as stalled, and leaves no process', async () => {
  await cluster.runners[0]!.end();
  await cluster.startRunner({ DEBRIEF_STALL_SECONDS: '8' });
  const { id, survivors } = await start('hang');
  expect(await firstRun(id)).toMatchObject({ reason: 'stalled' });
  expect(survivors()).toEqual([]);
});
