// What the declarations of several commands share.
import type { Command } from 'commander';
import { repeated } from '../flags/values.ts';

export const JSON_FLAG = ['--json', 'print JSON, one value a line'] as const;
export const QUIET_FLAG = ['-q, --quiet', 'show no progress'] as const;
export const ATTACH_FLAG = [
  '--attach <file>',
  'a file for the agent, such as a screenshot; repeat for more',
  repeated,
] as const;
export const ID_ARGUMENT = ['<id>', 'a task id, or the start of one'] as const;
export const IDS_ARGUMENT = ['<ids...>', 'task ids, or the start of each'] as const;

export const EXIT_CODES_HELP = `
Exit codes when waiting:
  0 done   3 waiting on you   4 blocked   5 cancelled   1 error   2 bad usage`;

export function addWaitFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('-w, --wait', 'show progress, and exit when it is done or needs you')
    .option(...QUIET_FLAG)
    .option(...JSON_FLAG)
    .addHelpText('after', EXIT_CODES_HELP);
}

type Action = (...args: never[]) => Promise<void>;

/** An action that loads its code only when it runs, so that each command starts quickly. */
export function lazy<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, Action>>,
  name: Name,
): (...args: unknown[]) => Promise<void> {
  // Commander's arguments are untyped: each action declares what its command defines.
  return async (...args) => (await load())[name](...(args as never[]));
}
