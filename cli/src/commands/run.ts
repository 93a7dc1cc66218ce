import type { Command } from 'commander';
import { addTaskFlags } from '../flags/task.ts';
import {
  ATTACH_FLAG,
  EXIT_CODES_HELP,
  IDS_ARGUMENT,
  JSON_FLAG,
  lazy,
  QUIET_FLAG,
  addWaitFlags,
} from './common.ts';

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
    );
  addTaskFlags(run)
    .optionsGroup('Task:')
    .option(...ATTACH_FLAG)
    .option('--idempotency-key <key>', 'a repeat with the same key makes no new task')
    .addHelpText('after', EXAMPLES);
  addWaitFlags(run).action(lazy(() => import('../client/run.ts'), 'run'));

  program
    .command('wait')
    .description('wait until tasks are done or need you')
    .argument(...IDS_ARGUMENT)
    .option(...QUIET_FLAG)
    .option(...JSON_FLAG)
    .addHelpText(
      'after',
      `${EXIT_CODES_HELP}\nWith several tasks, the first that is not done decides.`,
    )
    .action(lazy(() => import('../client/wait.ts'), 'wait'));
}
