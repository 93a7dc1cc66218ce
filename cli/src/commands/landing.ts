import type { Command } from 'commander';
import { IDS_ARGUMENT, JSON_FLAG, lazy, QUIET_FLAG } from './common.ts';

const landing = (): Promise<typeof import('../client/landing.ts')> =>
  import('../client/landing.ts');

const EXIT_CODES_HELP = `
Exit codes when waiting:
  0 all merged   3 one needs you   4 blocked   5 cancelled or closed   1 error   2 bad usage`;

export function addLandingCommands(program: Command): void {
  program
    .command('merge')
    .description('check done work together with its target, and merge it')
    .argument(...IDS_ARGUMENT)
    .option('--squash', 'as one commit')
    .option('--head-sha <sha>', "refuse if the task's head is no longer this commit")
    .option('-w, --wait', 'exit when each is merged or needs you')
    .option(...QUIET_FLAG)
    .option(...JSON_FLAG)
    .addHelpText('after', EXIT_CODES_HELP)
    .action(lazy(landing, 'merge'));

  program
    .command('close')
    .description('give up unmerged work, and close its pull request')
    .argument(...IDS_ARGUMENT)
    .option(...JSON_FLAG)
    .action(lazy(landing, 'close'));
}
