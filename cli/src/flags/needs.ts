// The flags that say what a task needs of its runner.
import type { CreateTask } from '@debrief/shared/client';
import type { Command } from 'commander';
import { commaList } from './values.ts';

export interface NeedsFlags {
  needs?: string[];
  sandbox?: boolean;
  allowHost?: string[];
}

export function addNeedsFlags(command: Command): Command {
  return command
    .optionsGroup('Runner:')
    .option('--needs <labels>', 'labels that its runner must have, such as gpu,linux', commaList)
    .option('--sandbox', 'keep it from the rest of the machine and the network')
    .option('--no-sandbox', "run it on the host, whatever its project's defaults say")
    .option('--allow-host <hosts>', 'hosts that it may reach; implies --sandbox', commaList);
}

export function needsFields({ needs, sandbox, allowHost }: NeedsFlags): Partial<CreateTask> {
  return { needs, sandbox: allowHost && sandbox !== false ? { allow_hosts: allowHost } : sandbox };
}
