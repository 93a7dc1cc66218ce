// The flags that say where a task works, and how its work is checked.
import type { CreateTask } from '@debrief/shared/client';
import type { Command } from 'commander';
import { number } from './values.ts';

export interface WorkspaceFlags {
  /** False with --no-repo. */
  repo?: string | false;
  ref?: string;
  branch?: string;
  target?: string;
  /** True for the current subfolder. */
  dir?: string | true;
  push?: boolean;
  setup?: string;
  verify?: string;
  verifyRetries?: number;
}

export function addWorkspaceFlags(command: Command): Command {
  return command
    .optionsGroup('Workspace:')
    .option('--repo <url>', 'a git URL or path to clone')
    .option('--no-repo', 'an empty folder, even inside a checkout')
    .option('--ref <ref>', 'the branch, tag or commit to start from')
    .option('--branch <name>', 'the branch to work on and push (default: debrief/<id>)')
    .option('--target <name>', 'the branch that the work is meant for (default: the current one)')
    .option('--dir [folder]', 'start in this subfolder, or with no folder in the current one')
    .option('--push', 'push the branch when a run ends normally')
    .option('--setup <command>', 'a shell command to run before the agent')
    .option('--verify <command>', 'a shell command that must pass for the task to be done')
    .option(
      '--verify-retries <n>',
      'hand a failed check back this many times (default: 0)',
      number,
    );
}

/** `repo` is left to batch/plan.ts, since it also depends on the batch entry and the checkout. */
export function workspaceFields(flags: WorkspaceFlags): Partial<CreateTask> {
  return { setup: flags.setup, verify: flags.verify, verify_retries: flags.verifyRetries };
}
