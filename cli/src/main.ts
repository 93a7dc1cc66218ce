import { hasCode, VERSION } from '@debrief/shared/util';
import { Command, CommanderError } from 'commander';
import { addFleetCommands } from './commands/fleet.ts';
import { addInspectCommands } from './commands/inspect.ts';
import { addLandingCommands } from './commands/landing.ts';
import { addRunCommands } from './commands/run.ts';
import { addServiceCommands } from './commands/services.ts';
import { addSteerCommands } from './commands/steer.ts';
import { addTeamCommands } from './commands/team.ts';
import { addToolCommands } from './commands/tools.ts';
import { refuseRepeatedFlags } from './flags/once.ts';
import { note } from './terminal.ts';

const ERROR = 1;
const BAD_USAGE = 2;

const program = new Command('debrief')
  .description('Runs coding agents unattended, and says truthfully which tasks need you.')
  .version(VERSION)
  .showHelpAfterError('Add --help to see how it is used.')
  .exitOverride();

addRunCommands(program.commandsGroup('Start work:'));
addInspectCommands(program.commandsGroup('Look at it:'));
addSteerCommands(program.commandsGroup('Steer it:'));
addLandingCommands(program.commandsGroup('Land it:'));
addToolCommands(program.commandsGroup('Use your own tools:'));
addFleetCommands(program.commandsGroup('Operate the fleet:'));
addTeamCommands(program.commandsGroup('Share it with a team:'));
addServiceCommands(program.commandsGroup('Run Debrief:'));
refuseRepeatedFlags(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : BAD_USAGE);
  // A reader such as `head` has seen enough.
  if (hasCode(error, 'EPIPE')) process.exit();
  const { explainFailure, UsageError } = await import('./failure.ts');
  note(explainFailure(error));
  process.exit(error instanceof UsageError ? BAD_USAGE : ERROR);
}
