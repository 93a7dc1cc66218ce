import { verdictSchema } from '@debrief/shared/task';
import { Argument, type Command } from 'commander';
import { addAgentFlags } from '../flags/agent.ts';
import { addCorrectionFlags } from '../flags/corrections.ts';
import { addEditableFlags } from '../flags/general.ts';
import { ATTACH_FLAG, ID_ARGUMENT, IDS_ARGUMENT, JSON_FLAG, lazy, addWaitFlags } from './common.ts';

const ON_BEHALF_FLAG = ['--on-behalf-of <person>', 'the person for whom you speak'] as const;

const actions = (): Promise<typeof import('../client/actions.ts')> =>
  import('../client/actions.ts');

export function addSteerCommands(program: Command): void {
  const answer = program
    .command('answer')
    .description("answer a task's open question")
    .argument(...ID_ARGUMENT)
    .argument('<text...>', 'the answer, or one for each part of the question; - reads stdin')
    .option('--question <id>', 'refuse if another question is open by now')
    .option(...ON_BEHALF_FLAG);
  addWaitFlags(answer).action(lazy(actions, 'answer'));

  const say = program
    .command('say')
    .description('send a follow-up in the same conversation')
    .argument(...ID_ARGUMENT)
    .argument('<text...>', 'the message; - reads stdin')
    .option('-i, --interrupt', 'stop a running agent to tell it now')
    .option(...ATTACH_FLAG)
    .option(...ON_BEHALF_FLAG);
  addWaitFlags(addCorrectionFlags(addAgentFlags(say))).action(lazy(actions, 'say'));

  const retry = program
    .command('retry')
    .description('go on with a failed or cancelled task, or repeat its failed check or push')
    .argument(...ID_ARGUMENT);
  addWaitFlags(addCorrectionFlags(addAgentFlags(retry))).action(lazy(actions, 'retry'));

  program
    .command('cancel')
    .description('stop tasks, and keep their work')
    .argument(...IDS_ARGUMENT)
    .option('--reason <text>', "why, for the task's history")
    .option(...JSON_FLAG)
    .action(lazy(actions, 'cancel'));

  program
    .command('pin')
    .description("override a task's status until its next run")
    .argument(...ID_ARGUMENT)
    .addArgument(new Argument('[status]', 'the status to show').choices(verdictSchema.options))
    .option('--reason <text>', 'why')
    .option('--clear', 'remove the pin')
    .option(...JSON_FLAG)
    .action(lazy(actions, 'pin'));

  addEditableFlags(program.command('edit'))
    .description("change a task's name, tags, metadata or priority")
    .argument(...ID_ARGUMENT)
    .option('--no-tag', 'remove every tag')
    .option('--no-metadata', 'remove all metadata')
    .option(...JSON_FLAG)
    .addHelpText('after', '\nThe tags or metadata that you give replace all that the task had.')
    .action(lazy(actions, 'edit'));

  program
    .command('rm')
    .description('delete tasks, with their output and work')
    .argument(...IDS_ARGUMENT)
    .option(...JSON_FLAG)
    .action(lazy(actions, 'remove'));
}
