import type { Command } from 'commander';

/**
 * Commander keeps the last of `--agent codex --agent claude`, and says nothing. This makes it bad
 * usage in every command. A flag that is meant to be repeated collects a list or a map.
 */
export function refuseRepeatedFlags(command: Command): void {
  for (const option of command.options.filter(({ required }) => required)) {
    let times = 0;
    command.on(`option:${option.name()}`, () => {
      times += 1;
      if (times === 1 || typeof command.getOptionValue(option.attributeName()) === 'object') return;
      command.error(`error: option '${option.flags}' takes one value, but was given twice`);
    });
  }
  for (const subcommand of command.commands) refuseRepeatedFlags(subcommand);
}
