import type { Command } from 'commander';
import { ID_ARGUMENT, lazy } from './common.ts';

export function addToolCommands(program: Command): void {
  program
    .command('take')
    .description("stop a task, and go on with it yourself in its agent's own CLI")
    .argument(...ID_ARGUMENT)
    .option('-y, --yes', "take a sandboxed task's work out of its sandbox without asking")
    .addHelpText(
      'after',
      '\nRun it in a clone of the repository. To hand the task back, commit on its\nbranch and use `debrief say`.',
    )
    .action(lazy(() => import('../take/take.ts'), 'take'));

  program
    .command('mcp')
    .description('let your own assistant create and answer tasks: an MCP server on stdio')
    .addHelpText('after', '\nFor Claude Code: claude mcp add --scope user debrief -- debrief mcp')
    .action(lazy(() => import('../mcp/server.ts'), 'serveMcp'));
}
