// What can be done to one task or to many, when it is offered, and to whom.
import type { Session, Task, TaskRow } from '@debrief/shared/client';
import { api } from '../data/api.ts';
import { maySteer } from '../data/session.ts';

export interface Step {
  label: string;
  /** What a person should know before confirming. */
  effect: string;
  danger?: boolean;
  offered: (task: TaskRow, session: Session | undefined) => boolean;
  takesReason?: boolean;
  take: (task: TaskRow, reason?: string) => Promise<Task>;
}

/** A completed task that waits for one of these can have that step alone run again. */
const REPEATABLE = ['verify', 'protected', 'result', 'push', 'merge'];

function canRetry({ state, state_reason: reason, brief }: TaskRow): boolean {
  if (state !== 'completed') return state === 'failed' || state === 'cancelled';
  const reviewerWasSilent = reason === 'review' && !brief?.evidence.review;
  return reviewerWasSilent || REPEATABLE.includes(reason ?? '');
}

/** Only an admin's retry pushes workflow files that a sandbox changed. */
function awaitsApproval({ state, state_reason, brief }: TaskRow): boolean {
  return (
    state === 'completed' &&
    state_reason === 'push' &&
    Boolean(brief?.evidence.held_workflows?.length)
  );
}

function isUnmerged({ landing, repo, git }: TaskRow): boolean {
  // A task of release 0.1 has work but no `landing`.
  if (!landing) return repo !== undefined && Boolean(git?.files_changed);
  return landing.state === 'ready' || landing.state === 'conflicts';
}

export const STEPS = {
  merge: {
    label: 'Merge',
    effect:
      'Each is combined with its target and checked there, and is merged only if that passes.',
    offered: (task, session) =>
      session?.role === 'admin' &&
      task.status === 'done' &&
      (isUnmerged(task) || task.landing?.state === 'closed'),
    take: ({ id, git }) => api.merge(id, { head_sha: git?.head_sha }),
  },
  retry: {
    label: 'Retry',
    effect: 'Each goes on from where it stopped, with the settings that it has.',
    offered: (task, session) =>
      maySteer(session, task) &&
      canRetry(task) &&
      (session?.role === 'admin' || !awaitsApproval(task)),
    take: ({ id }) => api.retry(id),
  },
  cancel: {
    label: 'Cancel',
    effect:
      'The agent is stopped, or the merge is called off. The work so far is kept, and you can go on from it.',
    danger: true,
    offered: (task, session) =>
      maySteer(session, task) &&
      (task.landing?.state === 'merging' ||
        !['completed', 'failed', 'cancelled'].includes(task.state)),
    takesReason: true,
    take: ({ id }, reason?: string) => api.cancel(id, { reason }),
  },
  close: {
    label: 'Close',
    effect: 'The work is given up without being merged, and any pull request is closed.',
    danger: true,
    offered: (task, session) =>
      session?.role === 'admin' &&
      task.status !== 'working' &&
      (isUnmerged(task) || task.landing?.state === 'merging'),
    take: ({ id }) => api.close(id),
  },
} satisfies Record<string, Step>;
