import { realpath } from 'node:fs/promises';
import type { Task } from '@debrief/shared/client';
import type { CheckedOut } from '../client/checkout.ts';

/** Runners read a task's branch from its repository, so commits in any other clone must be pushed. */
export async function howToHandBack(
  { id, repo }: Task,
  { folder, branch }: CheckedOut,
): Promise<string> {
  const say = `  debrief say ${id} "What is left to do"`;
  if (!repo) {
    return `The task has no repository, so commits here do not reach it. To hand it back:\n${say} --attach FILE`;
  }
  const isHere = (await realpath(repo.url).catch(() => '')) === (await realpath(folder));
  const push = isHere ? [] : [`  git push ${repo.url} ${branch}`];
  return [`To hand it back, commit on ${branch}, and then:`, ...push, say].join('\n');
}
