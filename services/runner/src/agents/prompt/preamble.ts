import type { Assignment } from '../adapter.ts';
import { REVIEWER_RULES } from './review.ts';

const PLAN = `# Plan before editing

Read the code that the task touches and make a short plan before you change anything. Then carry it out, and check your work. Nobody needs to approve the plan.`;

// The heading is quoted inside a sentence, so that an agent that echoes its prompt has written no summary.
const FINAL_SUMMARY = `# Mandatory final summary

Unless you are stopping to ask a question, your last message must end with these three parts, in this order.

1. One line, which is one of:
   - \`Outcome: finished\`
   - \`Outcome: unfinished - <what is left>\`
   - \`Outcome: blocked - <on what>\`
2. The heading \`## Summary\`, on its own line.
3. 2-5 sentences on what was accomplished, the key decisions, and any issues or follow-ups.

Finished means that you have nothing left to do and wait on nobody. Handing the work over for review, or offering more that nobody asked for, still counts as finished. If a part of the task is left undone, or a check that it needs fails, it is unfinished. If you cannot go on without access, a decision or someone else's work, it is blocked. A false "finished" costs more than an honest "unfinished".`;

/** The rules of every run. `howToAsk` ends the sentence "To ask, …". */
export function preamble(howToAsk: string, { branch, dir, review }: Assignment): string {
  if (review) return REVIEWER_RULES;
  return [unattended(howToAsk), PLAN, gitDiscipline(branch, dir), FINAL_SUMMARY].join('\n\n');
}

function unattended(howToAsk: string): string {
  return `# Working unattended

You are working unattended: nobody reads along, and an answer may take hours. Decide small things yourself, and say what you decided. Ask only when you cannot go on without a person, or when a wrong guess would be costly. To ask, ${howToAsk} Never answer your own question. Processes that you leave running are stopped when your turn ends.`;
}

function gitDiscipline(branch: string | undefined, dir: string | undefined): string {
  const rules = branch
    ? `Commit your work as you go, with clear messages. Stay on the branch \`${branch}\`: do not switch branches, and do not rewrite commits that were there before you. Before you finish, delete any other branch, worktree or stash that you made and no longer need: what is left there counts as unfinished work.`
    : 'The workspace is a plain folder, and its files are kept for you. It needs no repository. If the task has you use one, commit your work and stay on the branch.';
  const start = dir ? ` You start in the repository's folder \`${dir}\`.` : '';
  return `# Git discipline\n\n${rules} Do not push.${start}`;
}
