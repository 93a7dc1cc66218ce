// The flags of `ls` that choose tasks. Each can be repeated, and then any of its values may match.
import type { ListQuery } from '@debrief/shared/client';
import { landingStateSchema, reasonSchema, stateSchema, statusSchema } from '@debrief/shared/task';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { commaList, pairs, repeated, timeAgo } from './values.ts';

interface Filter {
  flags: string;
  help: string;
  /** The query parameter that it becomes. */
  name: keyof ListQuery;
  choices?: readonly string[];
}

const FILTERS: Filter[] = [
  {
    flags: '-s, --status <status>',
    help: 'with this status',
    name: 'status',
    choices: statusSchema.options,
  },
  { flags: '--state <state>', help: 'in this state', name: 'state', choices: stateSchema.options },
  {
    flags: '--state-reason <reason>',
    help: 'there for this reason',
    name: 'state_reason',
    choices: reasonSchema.options,
  },
  {
    flags: '--landing <state>',
    help: 'whose work stands so with its target',
    name: 'landing',
    choices: landingStateSchema.options,
  },
  { flags: '-p, --project <name>', help: 'of this project', name: 'project' },
  { flags: '-t, --tag <tag>', help: 'with this tag', name: 'tag' },
  { flags: '-a, --agent <type>', help: 'for this agent', name: 'agent' },
  { flags: '--runner <name>', help: 'whose latest run is on this runner', name: 'runner' },
  { flags: '--created-by <name>', help: 'made with this token', name: 'created_by' },
];

export interface FilterFlags extends Record<string, unknown> {
  metadata?: [key: string, value: string][];
  since?: string;
  search?: string;
}

export function addFilterFlags(command: Command): Command {
  command.optionsGroup('Only tasks (repeat a flag, and any value may match):');
  for (const filter of FILTERS) command.addOption(optionOf(filter));
  return command
    .option('--metadata <key=value>', 'with this metadata', metadataPairs)
    .option('--since <when>', 'changed since then, such as 12h, 3d or 2026-03-01', timeAgo)
    .option('--search <words>', 'with all of these words');
}

export function queryOf(flags: FilterFlags): ListQuery {
  const { metadata = [], since, search } = flags;
  const valuesOf = (key: string): string[] =>
    metadata.filter(([other]) => other === key).map(([, value]) => value);
  const entries = [
    ...FILTERS.map((filter) => [filter.name, flags[optionOf(filter).attributeName()]]),
    ...metadata.map(([key]) => [`metadata.${key}`, valuesOf(key)]),
  ];
  return { ...(Object.fromEntries(entries) as ListQuery), since, q: search };
}

function optionOf({ flags, help, choices }: Filter): Option {
  const option = new Option(flags, help);
  if (!choices) return option.argParser(repeated);
  // `choices` is for the help. Its own parser, which takes one value, is replaced.
  return option.choices(choices).argParser((text, earlier: string[] | undefined) => {
    const values = commaList(text, earlier);
    if (values.every((value) => choices.includes(value))) return values;
    throw new InvalidArgumentError(`Allowed choices are ${choices.join(', ')}.`);
  });
}

function metadataPairs(text: string, earlier: [string, string][] = []): [string, string][] {
  return [...earlier, ...Object.entries(pairs(text))];
}
