// The task's own shell commands.
import type { Verify } from '@debrief/shared/task';
import { environmentOf, type RunContext } from './context.ts';
import { Halt } from './halt.ts';
import { quote } from '../agents/ending.ts';
import { markOf } from '../processes/mark.ts';
import { type Exit, supervise } from '../processes/supervise.ts';

/** Leaves a marked process in the command's group, by which servers that lose the mark are found. */
const WITH_ANCHOR = '(sleep 2000000 > /dev/null 2>&1 &); exec /bin/sh -c "$0"';

/** What it starts in the background, such as a database, lasts until the run ends. */
export async function runSetup(context: RunContext, command: string): Promise<void> {
  const { code, output } = await runShell(context, 'setup', command);
  if (code === 0) return;
  throw new Halt(
    'failed',
    'setup',
    `The setup command exited with code ${code}. Mend it in a new task, or mend the runner and retry.${quote(output)}`,
  );
}

export async function runVerify(context: RunContext, command: string): Promise<Verify> {
  const { code, output } = await runShell(context, 'verify', command);
  return { command, exit_code: code, output };
}

async function runShell(
  context: RunContext,
  phase: 'setup' | 'verify',
  command: string,
): Promise<Exit> {
  const { task, run, workspace, lease, secrets, output } = context;
  const exit = await supervise({
    argv: ['/bin/sh', '-c', ...(phase === 'setup' ? [WITH_ANCHOR] : []), command],
    cwd: workspace.path,
    env: environmentOf(context),
    mark: markOf(run.id, phase),
    secrets,
    signal: lease.signal,
    checkDeadline: () => lease.checkDeadline(),
    // Stdout is the agent's alone, since the summary is read from it.
    onOutput: (_, bytes) => output.write('stderr', bytes),
    keepChildren: phase === 'setup',
    sharesFolder: task.setup !== undefined,
  });
  if (lease.halted) throw lease.halted;
  return exit;
}
