import { prioritySchema } from '@debrief/shared/task';
import { type Command, Option } from 'commander';
import { lazy } from './lazy.ts';
import {
  commaList,
  EXIT_CODES,
  IDS_ARGUMENT,
  JSON_FLAG,
  number,
  pairs,
  QUIET_FLAG,
  repeated,
  withAgent,
  withWait,
} from './options.ts';

const EXAMPLES = `
Inside a git checkout, a task starts from that repository at HEAD. Without --wait,
stdout holds only the id of each task.

Examples:
  debrief run "Fix the flaky login test" --verify "npm test" --wait
  debrief run "Now document it" --start-from 3f9a
  debrief run --file tonight.yaml --tag nightly`;

export function addRunCommands(program: Command): void {
  const run = program
    .command('run')
    .description('give an agent a task, or a batch of them')
    .argument('[instructions...]', 'what to do; - reads stdin')
    .optionsGroup('Task:')
    .option(
      '-f, --file <file>',
      'a batch in JSON Lines, JSON or YAML; the other flags are its defaults',
    )
    .option('-n, --name <name>', 'a title, in place of the first line')
    .option('-t, --tag <tag>', 'a tag; repeatable', repeated)
    .option('--metadata <key=value>', 'data of your own; repeatable', pairs)
    .addOption(
      new Option('--priority <level>', 'its place in the queue').choices(prioritySchema.options),
    )
    .option('--max-attempts <n>', 'fail at this many faults in a row (default: 3)', number)
    .option(
      '--depends-on <ids>',
      'start once these tasks are done; comma-separated or repeated',
      commaList,
    )
    .option('--start-from <id>', 'start once this task is done, with its files and summary')
    .option('--idempotency-key <key>', 'a repeat with the same key makes no new task')
    .optionsGroup('Workspace:')
    .option('--repo <url>', 'a git URL or path to clone')
    .option('--no-repo', 'an empty folder, even inside a checkout')
    .option('--ref <ref>', 'the branch, tag or commit to start from')
    .option('--push', 'push the branch debrief/<id> when a run ends normally')
    .option('--setup <command>', 'a shell command to run before the agent')
    .option('--verify <command>', 'a shell command that must pass for the task to be done')
    .option('--verify-retries <n>', 'hand a failed check back this many times (default: 0)', number)
    .addHelpText('after', EXAMPLES);
  withWait(withAgent(run)).action(lazy(() => import('../client/run.ts'), 'run'));

  program
    .command('wait')
    .description('wait until tasks are done or need you')
    .argument(...IDS_ARGUMENT)
    .option(...QUIET_FLAG)
    .option(...JSON_FLAG)
    .addHelpText('after', `${EXIT_CODES}\nWith several tasks, the first that is not done decides.`)
    .action(lazy(() => import('../client/wait.ts'), 'wait'));
}
