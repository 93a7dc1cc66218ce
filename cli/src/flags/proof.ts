// The flags that say how a task's work is proven, beyond `--verify`.
import type { CreateTask } from '@debrief/shared/client';
import type { Command } from 'commander';
import { definedFields, number, repeated } from './values.ts';

export interface ProofFlags {
  nudges?: number;
  protect?: string[];
  review?: boolean;
  reviewAgent?: string;
  reviewModel?: string;
  reviewInstructions?: string;
  reviewRounds?: number;
}

export function addProofFlags(command: Command): Command {
  return command
    .optionsGroup('Proof:')
    .option('--nudges <n>', 'send unfinished work back this many times (default: 0)', number)
    .option(
      '--protect <glob>',
      "paths that may not change, such as 'test/**'; repeatable",
      repeated,
    )
    .option('--review', 'have a fresh agent check the work; any --review-… flag implies it')
    .option('--review-agent <type>', "the reviewer (default: the task's own agent)")
    .option('--review-model <name>', "the reviewer's model")
    .option('--review-instructions <text>', 'what else the reviewer should check')
    .option('--review-rounds <n>', 'hand findings back this many times (default: 2)', number);
}

export function proofFields(flags: ProofFlags): Partial<CreateTask> {
  const review = definedFields({
    type: flags.reviewAgent,
    model: flags.reviewModel,
    instructions: flags.reviewInstructions,
    rounds: flags.reviewRounds,
  });
  return {
    nudges: flags.nudges,
    protect: flags.protect,
    review: review ?? (flags.review ? {} : undefined),
  };
}
