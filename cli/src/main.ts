import { UserError } from '@debrief/shared/errors';
import { VERSION } from '@debrief/shared/version';
import { Command, CommanderError } from 'commander';
import { addServiceCommands } from './commands/services.ts';
import { note } from './terminal.ts';

const program = new Command('debrief').version(VERSION).exitOverride();
addServiceCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
  if (!(error instanceof UserError)) throw error;
  note(error.message);
  process.exit(1);
}
