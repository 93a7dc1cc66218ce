import { verdictSchema } from '@debrief/shared/task';
import { Argument, type Command } from 'commander';
import { addAgentFlags } from '../flags/agent.ts';
import { ID_ARGUMENT, IDS_ARGUMENT, JSON_FLAG, lazy, addWaitFlags } from './common.ts';

const actions = (): Promise<typeof import('../client/actions.ts')> =>
  import('../client/actions.ts');

export function addSteerCommands(program: Command): void {
  const answer = program
    .command('answer')
    .description("answer a task's open question")
    .argument(...ID_ARGUMENT)
    .argument('<text...>', 'the answer, or one for each part of the question; - reads stdin')
    .option('--question <id>', 'refuse if another question is open by now');
  addWaitFlags(answer).action(lazy(actions, 'answer'));

  const say = program
    .command('say')
    .description('send a follow-up in the same conversation')
    .argument(...ID_ARGUMENT)
    .argument('<text...>', 'the message; - reads stdin')
    .option('-i, --interrupt', 'stop a running agent to tell it now');
  addWaitFlags(addAgentFlags(say)).action(lazy(actions, 'say'));

  const retry = program
    .command('retry')
    .description('go on with a failed or cancelled task')
    .argument(...ID_ARGUMENT);
  addWaitFlags(addAgentFlags(retry)).action(lazy(actions, 'retry'));

  program
    .command('cancel')
    .description('stop tasks, and keep their work')
    .argument(...IDS_ARGUMENT)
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

  program
    .command('rm')
    .description('delete tasks, with their output and work')
    .argument(...IDS_ARGUMENT)
    .option(...JSON_FLAG)
    .action(lazy(actions, 'remove'));
}
