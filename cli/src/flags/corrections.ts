// The flags with which `retry` and `say` put a task's repository, commands or sandbox right.
import type { Overrides, Task } from '@debrief/shared/client';
import { allowingHosts } from '@debrief/shared/task';
import type { Command } from 'commander';
import { located } from '../batch/plan.ts';
import { addPullRequestFlags, type PullRequestFlags } from './landing.ts';
import { commaList, definedFields } from './values.ts';

export interface CorrectionFlags extends PullRequestFlags {
  repo?: string;
  ref?: string;
  branch?: string;
  target?: string;
  dir?: string;
  setup?: string;
  verify?: string;
  allowHost?: string[];
}

export function addCorrectionFlags(command: Command): Command {
  command
    .optionsGroup('Workspace:')
    .option('--repo <url>', 'the same repository, with new credentials or at a corrected address')
    .option('--ref <ref>', 'another commit to start from, if the task has no work yet')
    .option('--branch <name>', 'another branch to work on, if the task has no work yet')
    .option('--target <name>', 'another branch that the work is meant for')
    .option('--dir <folder>', 'another subfolder to start in')
    .option('--setup <command>', 'another setup command')
    .option('--verify <command>', 'another check')
    .option('--allow-host <hosts>', 'more hosts that its sandbox may reach', commaList);
  return addPullRequestFlags(command);
}

export function correctionFields(flags: CorrectionFlags, task: Task): Overrides {
  const { repo, ref, branch, target, dir, pullRequest: pull_request, forge, setup, verify } = flags;
  const url = repo && located(repo, '.');
  return {
    setup,
    verify,
    sandbox: flags.allowHost && allowingHosts(task.sandbox, flags.allowHost),
    repo: definedFields({ url, ref, branch, target, dir, pull_request, forge }),
  };
}
