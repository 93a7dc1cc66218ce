// A run takes its own processes along, and leaves everyone else's.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { logOf, pidsIn } from '../support/artifacts.ts';
import { cleanEnv, isAlive, launch } from '../support/processes.ts';
import { finish, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster();
const onLinux = process.platform === 'linux' ? test : test.skip;

/** Starts a task that runs `script`, and holds it there until `end` is called. */
async function startHeld(name: string, script: string, setup?: string) {
  const [ready, gate] = [join(cluster.dir, `${name}.ready`), join(cluster.dir, `${name}.gate`)];
  const held = `${script}\npwd > ${ready}.new; mv ${ready}.new ${ready}; ${waitForFile(gate)}`;
  const { id } = await cluster.client.createTask({ ...shellTask(`${held}; ${finish()}`), setup });
  await until('the agent', () => existsSync(ready));
  return {
    id,
    workspace: readFileSync(ready, 'utf8').trim(),
    async end() {
      writeFileSync(gate, '');
      expect((await cluster.waitForTask(id)).status).toBe('done');
    },
  };
}

onLinux(
  "a daemon is killed for being the run's, and not for the folder that it works in",
  async () => {
    const run = await startHeld(
      'daemon',
      '(cd /; exec env -i setsid sleep 300) > /dev/null 2>&1 & echo pid=$!',
    );
    const stranger = launch(['/usr/bin/setsid', '/bin/sleep', '300'], {}, run.workspace);
    try {
      await run.end();
      const own = pidsIn(await logOf(cluster, run.id));
      expect([own.length, own.filter(isAlive), isAlive(stranger.pid)]).toEqual([1, [], true]);
    } finally {
      await stranger.end();
    }
  },
);

onLinux("a window that a person opens in the agent's tmux server outlives the run", async () => {
  const socket = join(cluster.dir, 'tmux.socket');
  const tmux = (...args: string[]) =>
    execFileSync('tmux', ['-S', socket, ...args], { env: cleanEnv(cluster.dir), encoding: 'utf8' });
  const run = await startHeld('tmux', `tmux -S ${socket} new-session -d 'exec sleep 300'`);
  try {
    const agents = Number(tmux('list-panes', '-F', '#{pane_pid}'));
    const persons = Number(tmux('new-window', '-P', '-F', '#{pane_pid}', 'exec sleep 300'));
    await run.end();
    await until("the end of the agent's window", () => !isAlive(agents));
    expect(isAlive(persons)).toBe(true);
  } finally {
    tmux('kill-server');
  }
});

test("what holds the setup's group is found by its command line alone, as macOS needs", async () => {
  const run = await startHeld('setup', 'echo "pid=$(cat group)"', 'echo $$ > group');
  const group = Number(readFileSync(join(run.workspace, 'group'), 'utf8'));
  const members = () =>
    execFileSync('ps', ['-axww', '-o', 'pgid=,stat=,command='], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => Number.parseInt(line, 10) === group && !/^\s*\d+ Z/.test(line));
  expect(members().join('\n')).toMatch(/DEBRIEF_PROCESS_MARK=[\da-f-]{36}\/setup/);
  await run.end();
  expect(members()).toEqual([]);
});
