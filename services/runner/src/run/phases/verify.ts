import type { Commands } from '../commands.ts';
import type { Findings } from '../findings.ts';

/** Runs the task's check. A failing check is evidence for the lifecycle, and no failure of the run. */
export async function verify(commands: Commands, command: string | undefined): Promise<Findings> {
  if (!command) return {};
  const { code, output, halted } = await commands.run({
    phase: 'verify',
    argv: ['/bin/sh', '-c', command],
    env: commands.environment(),
  });
  if (halted) throw halted;
  return { evidence: { verify: { command, exit_code: code, output } } };
}
