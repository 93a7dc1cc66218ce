import { type Command, Option } from 'commander';
import { addFilterFlags } from '../flags/filters.ts';
import { count } from '../flags/values.ts';
import { ID_ARGUMENT, JSON_FLAG, lazy } from './common.ts';

export function addInspectCommands(program: Command): void {
  addFilterFlags(program.command('ls'))
    .description('list tasks, newest first')
    .optionsGroup('Output:')
    .option('-n, --limit <n>', 'how many to list', count, 50)
    .option('--all', 'list every one')
    .option('--json', 'print one JSON array')
    .addHelpText(
      'after',
      '\nPiped, each line has tabs between: id, status, state, agent, time created, name.',
    )
    .action(lazy(() => import('../client/list.ts'), 'list'));

  program
    .command('show')
    .description("show a task's verdict, summary and Q&A")
    .argument(...ID_ARGUMENT)
    .option(...JSON_FLAG)
    .action(lazy(() => import('../client/list.ts'), 'show'));

  program
    .command('runs')
    .description("list a task's runs, newest first")
    .argument(...ID_ARGUMENT)
    .option('--json', 'print one JSON array')
    .action(lazy(() => import('../client/runs.ts'), 'runs'));

  program
    .command('history')
    .description('list who did what to a task')
    .argument(...ID_ARGUMENT)
    .option('--json', 'print one JSON array')
    .action(lazy(() => import('../client/runs.ts'), 'history'));

  program
    .command('logs')
    .description("print an agent's raw output")
    .argument(...ID_ARGUMENT)
    .option('-f, --follow', 'keep printing until the task stops working')
    .option('--run <number>', 'this run, in place of the latest', count)
    .option('--stderr', 'its stderr, in place of its stdout')
    .addOption(new Option('--pretty', 'its words and tool calls, as on the page').conflicts('json'))
    .option(...JSON_FLAG)
    .action(lazy(() => import('../client/logs.ts'), 'logs'));

  program
    .command('diff')
    .description("print a task's work as a patch")
    .argument(...ID_ARGUMENT)
    .option(...JSON_FLAG)
    .action(lazy(() => import('../client/diff.ts'), 'diff'));

  program
    .command('result')
    .description("print a task's last message, its JSON result and its files")
    .argument(...ID_ARGUMENT)
    .option('--out <folder>', 'save the files there; nothing is overwritten')
    .option(...JSON_FLAG)
    .action(lazy(() => import('../client/result.ts'), 'result'));

  program
    .command('checkout')
    .description("switch this repository to a task's branch")
    .argument(...ID_ARGUMENT)
    .option(...JSON_FLAG)
    .addHelpText(
      'after',
      '\nIt refuses to overwrite your files or commits. A task without a repository\ngoes into a new folder, debrief-<id>.',
    )
    .action(lazy(() => import('../client/checkout.ts'), 'checkout'));

  program
    .command('summarize')
    .description('judge agent logs, with no servers')
    .argument(
      '<files...>',
      'logs or transcripts of Claude Code, Codex or Gemini, or text; - reads stdin',
    )
    .option('--instructions <text>', 'what the agent was asked to do')
    .option(...JSON_FLAG)
    .action(async (files: string[], options: { json?: boolean; instructions?: string }) => {
      const { summarizeFiles } = await import('../summarize/summarize.ts');
      process.exitCode = await summarizeFiles(files, options);
    });
}
