// The flags that say how done work reaches its target.
import type { CreateTask } from '@debrief/shared/client';
import { forgeSchema } from '@debrief/shared/task';
import { type Command, Option } from 'commander';

export interface PullRequestFlags {
  pullRequest?: boolean;
  forge?: (typeof forgeSchema.options)[number];
}

export interface LandingFlags extends PullRequestFlags {
  autoMerge?: boolean;
}

export function addPullRequestFlags(command: Command): Command {
  const forge = new Option(
    '--forge <name>',
    'for a host other than github.com; gitea is also Forgejo',
  );
  return command
    .optionsGroup('Landing:')
    .option('--pull-request', 'push, and open a pull request once it is done')
    .addOption(forge.choices(forgeSchema.options));
}

export function addLandingFlags(command: Command): Command {
  return addPullRequestFlags(command)
    .option('--auto-merge', 'merge it once it is done and --verify has passed')
    .option('--no-auto-merge', "don't, even if its project does");
}

/** The other landing flags set fields of `repo`, which batch/plan.ts puts together. */
export function landingFields({ autoMerge }: LandingFlags): Partial<CreateTask> {
  return { auto_merge: autoMerge };
}
