import type { Command } from 'commander';
import { JSON_FLAG, lazy } from './common.ts';

const fleet = (): Promise<typeof import('../client/fleet.ts')> => import('../client/fleet.ts');
const NAME_ARGUMENT = ['<name>', "a runner's name, as `debrief runners` lists it"] as const;

export function addFleetCommands(program: Command): void {
  program
    .command('pause')
    .description('let no run start; those in progress go on')
    .argument('[reason...]', 'why, which every queued task then shows')
    .option('--reason <text>', 'the same, as a flag')
    .option(...JSON_FLAG)
    .action(lazy(fleet, 'pause'));

  program
    .command('resume')
    .description('let runs start again')
    .option(...JSON_FLAG)
    .action(lazy(fleet, 'resume'));

  const runners = program.command('runners').description('list, drain and resume runners');
  runners
    .command('ls', { isDefault: true })
    .description('list the live runners, and their tasks')
    .option('--json', 'print one JSON array')
    .action(lazy(fleet, 'listRunners'));
  runners
    .command('drain')
    .description('let a runner take no more work')
    .argument(...NAME_ARGUMENT)
    .option('-w, --wait', 'exit once its runs have ended')
    .option(...JSON_FLAG)
    .action(lazy(fleet, 'drainRunner'));
  runners
    .command('resume')
    .description('let a drained runner take work again')
    .argument(...NAME_ARGUMENT)
    .option(...JSON_FLAG)
    .action(lazy(fleet, 'resumeRunner'));
}
