import type { Task } from '@debrief/shared/client';
import { createRepo, git } from './git.ts';
import { finish, shellTask } from './shell-agent.ts';

/** A bare repository with one commit on `main`, and a person's clone of it. */
export function createOrigin(parent: string, files?: Record<string, string>) {
  const clone = createRepo(parent, files);
  const url = `${clone}.git`;
  git(parent, 'clone', '--quiet', '--bare', clone, url);
  git(clone, 'remote', 'add', 'origin', url);
  return { url, clone };
}

/** The fields of a task whose agent runs `script` and says that it has finished. */
export function doing(script: string, summary?: string) {
  return shellTask(`${script}\n${finish(summary)}`);
}

/** The target's own commits after `since`, oldest first. */
export function commitsOn(repo: string, since: string, branch = 'main'): string[] {
  const commits = git(repo, 'rev-list', '--first-parent', '--reverse', `${since}..${branch}`);
  return commits.split('\n').filter(Boolean);
}

export const isMerged = (task: Task) => task.landing?.state === 'merged';

/** No merge is under way, and nothing else is. */
export const isSettled = (task: Task) =>
  task.status !== 'working' && task.landing?.state !== 'merging';
