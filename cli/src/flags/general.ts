// The flags that label a task, and say when it may start.
import type { Priority, TaskRequest } from '@debrief/shared/client';
import { prioritySchema } from '@debrief/shared/task';
import { type Command, Option } from 'commander';
import { commaList, number, pairs, repeated, timeAhead } from './values.ts';

export interface GeneralFlags {
  /** False with --no-project. */
  project?: string | false;
  without?: TaskRequest['without'];
  name?: string;
  tag?: string[];
  metadata?: Record<string, string>;
  priority?: Priority;
  notBefore?: string;
  maxAttempts?: number;
  dependsOn?: string[];
  startFrom?: string;
}

/** The fields that `edit` can change later. */
export function addEditableFlags(command: Command): Command {
  return command
    .optionsGroup('Task:')
    .option('-n, --name <name>', 'a title, in place of the first line')
    .option('-t, --tag <tag>', 'a tag; repeatable', repeated)
    .option('--metadata <key=value>', 'data of your own; repeatable', pairs)
    .addOption(
      new Option('--priority <level>', 'its place in the queue').choices(prioritySchema.options),
    );
}

export function addGeneralFlags(command: Command): Command {
  return addEditableFlags(command)
    .option('-p, --project <name>', "take this project's defaults, whatever debrief.yaml names")
    .option('--no-project', "pass over the checkout's debrief.yaml")
    .option(
      '--without <fields>',
      "leave out these of the project's defaults, such as review,verify",
      commaList,
    )
    .option(
      '--not-before <when>',
      'start no earlier, such as 2h, 22:00 or 2026-03-01T22:00',
      timeAhead,
    )
    .option('--max-attempts <n>', 'fail at this many faults in a row (default: 3)', number)
    .option(
      '--depends-on <ids>',
      'start once these tasks are done; comma-separated or repeated',
      commaList,
    )
    .option('--start-from <id>', 'start once this task is done, with its files and summary');
}

export function generalFields(flags: GeneralFlags): Partial<TaskRequest> {
  return {
    project: flags.project || undefined,
    without: flags.without,
    name: flags.name,
    tags: flags.tag,
    metadata: flags.metadata,
    priority: flags.priority,
    not_before: flags.notBefore,
    max_attempts: flags.maxAttempts,
    depends_on: flags.dependsOn,
    start_from: flags.startFrom,
  };
}
