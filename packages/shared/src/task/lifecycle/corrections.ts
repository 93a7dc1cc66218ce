// What a retry or a follow-up can put right, besides the agent.
import { pullRequestFault, withPush } from '../forge.ts';
import { repoKey } from '../landing.ts';
import { deliveryOffset } from '../needs.ts';
import type { Reason } from '../reasons.ts';
import type { Repeat, TaskRecord } from '../record.ts';
import { withoutCredentials } from '../repo.ts';
import type { Overrides } from '../requests.ts';
import { type Patch, type Refusal, refuse } from './events.ts';

/** The step that failed, by the task's reason. Every check is made again together. */
const FAILED_STEPS: Partial<Record<Reason, Repeat['step']>> = {
  verify: 'verify',
  protected: 'verify',
  result: 'verify',
  push: 'push',
};

export function correct(
  task: TaskRecord,
  { setup, verify, sandbox, repo: change }: Overrides,
): Patch | Refusal {
  const commands = {
    ...(setup && { setup }),
    ...(verify && { verify }),
    // A task that had no sandbox must now be kept from runners of release 0.1.
    ...(sandbox && {
      sandbox,
      delivery: Math.floor(task.delivery) + 1 + deliveryOffset({ sandbox }),
    }),
  };
  if (!change) return commands;
  if (!task.repo)
    return refuse(
      'wrong_state',
      'repo: the task has no repository. Create a new task that has one.',
    );

  const repo = withPush({
    ...task.repo,
    ...change,
    url: withoutCredentials(change.url ?? task.repo.url),
  });
  const fault = pullRequestFault(repo);
  if (fault) return refuse('wrong_state', `repo.${fault.field}: ${fault.message}.`);
  const fixed = (['ref', 'branch'] as const).find((field) => repo[field] !== task.repo?.[field]);
  if (fixed && task.git) {
    const detail = `repo.${fixed}: the task already has work on ${task.git.branch}. Leave it out, or create a new task.`;
    return refuse('wrong_state', detail);
  }
  // Its number would name someone else's pull request in another repository.
  if (task.pull && (repoKey({ repo }) !== repoKey(task) || !repo.pull_request)) {
    const detail = `repo: the task has a pull request, ${task.landing?.url}. Only its credentials can change.`;
    return refuse('wrong_state', detail);
  }
  return { ...commands, repo, fetch_url: change.url ?? task.fetch_url };
}

/** The step that a retry runs again without the agent, if only the check or the push failed. */
export function stepToRepeat(task: TaskRecord, { setup, verify }: Overrides): TaskRecord['repeat'] {
  const { state, state_reason: reason, brief, run } = task;
  const step = state === 'completed' && reason ? FAILED_STEPS[reason] : undefined;
  // The step itself may have failed, as when the new token is wrong too.
  const unfinished =
    state !== 'completed' && run?.exit_code === undefined ? task.repeat : undefined;
  const repeat = step && brief ? { step, evidence: brief.evidence } : unfinished;
  return repeat && (setup || verify) ? { ...repeat, step: 'verify' } : repeat;
}

/** Work that was lost keeps the task from being done until a person has had a verdict that says so. */
export function markLossesSeen({ state, checkpoint }: TaskRecord): Patch {
  if (state !== 'completed' || !checkpoint?.lost) return {};
  return {
    checkpoint: { ...checkpoint, lost: checkpoint.lost.map((loss) => ({ ...loss, seen: true })) },
  };
}
