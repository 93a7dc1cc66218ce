import { roleSchema, usageGroupSchema } from '@debrief/shared/project';
import { type Command, Option } from 'commander';
import { commaList, timeAgo } from '../flags/values.ts';
import { JSON_FLAG, lazy } from './common.ts';

const projects = (): Promise<typeof import('../project/projects.ts')> =>
  import('../project/projects.ts');
const tokens = (): Promise<typeof import('../project/tokens.ts')> => import('../project/tokens.ts');

export function addTeamCommands(program: Command): void {
  program
    .command('init')
    .description('make a project of this checkout, and write its debrief.yaml')
    .option('--name <name>', "the project's name, in place of the folder's")
    .option('--force', 'replace debrief.yaml, and a project of that name')
    .option(...JSON_FLAG)
    .action(lazy(() => import('../project/init.ts'), 'init'));

  addProjectCommands(program.command('project').description('store, list and delete projects'));
  addTokenCommands(program.command('token').description('create, list and delete tokens'));

  program
    .command('usage')
    .description('add up runs, cost and tokens')
    .option('--since <when>', 'only runs since then, such as 12h, 3d or 2026-03-01', timeAgo)
    .addOption(
      new Option('--by <key>', 'one row for each')
        .choices(usageGroupSchema.options)
        .default('project'),
    )
    .option('--json', 'print one JSON array')
    .action(lazy(() => import('../project/usage.ts'), 'usage'));
}

function addProjectCommands(project: Command): void {
  project
    .command('set')
    .description('store a project from its file')
    .argument('[file]', "by default, the checkout's debrief.yaml; - reads stdin")
    .option(...JSON_FLAG)
    .action(lazy(projects, 'set'));
  project
    .command('ls')
    .description('list projects')
    .option('--json', 'print one JSON array')
    .action(lazy(projects, 'list'));
  project
    .command('show')
    .description('print a stored project, as `set` reads it')
    .argument('[name]', "by default, the one in the checkout's debrief.yaml")
    .option(...JSON_FLAG)
    .action(lazy(projects, 'show'));
  project
    .command('rm')
    .description('delete a project, and keep its tasks')
    .argument('<name>', "the project's name")
    .option(...JSON_FLAG)
    .action(lazy(projects, 'remove'));
}

function addTokenCommands(token: Command): void {
  token
    .command('create')
    .description('create a token, and print its secret once')
    .argument('<name>', 'whose it is; shown beside what they do')
    .addOption(
      new Option('--role <role>', 'what it may do').choices(roleSchema.options).default('member'),
    )
    .option(
      '-p, --project <names>',
      'a project that it sees; comma-separated or repeated',
      commaList,
    )
    .option(...JSON_FLAG)
    .action(lazy(tokens, 'create'));
  token
    .command('ls')
    .description('list the stored tokens')
    .option('--json', 'print one JSON array')
    .action(lazy(tokens, 'list'));
  token
    .command('rm')
    .description('end a token, with its browser sessions and streams')
    .argument('<name>', "the token's name")
    .option(...JSON_FLAG)
    .action(lazy(tokens, 'remove'));
}
