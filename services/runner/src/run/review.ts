// A run in which a fresh agent checks the author's work. Nothing that it does is saved or pushed.
import type { RunResult, TaskRecord } from '@debrief/shared/task';
import type { Turn } from '../agents/adapter.ts';
import { readReview } from '../agents/review-line.ts';
import { AgentSession } from '../agents/session.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import { ifCompleted, runPhases } from './findings.ts';
import { checkBudget, holdIfLimited, prepareTurn, runAgent } from './phases/agent.ts';
import { restoreWorkspace } from './phases/restore.ts';
import { windDown } from './phases/save.ts';
import { setUp } from './phases/setup.ts';
import type { RunResources } from './resources.ts';

/** `origin` may be a folder on this machine, to which a push needs no credentials. */
const NO_PUSH = ['config', 'remote.origin.pushurl', '/dev/null/a-review-cannot-push'];

/** Never rejects: whatever goes wrong is the run's ending. */
export async function review(claimed: ClaimedRun, resources: RunResources): Promise<RunResult> {
  const { runner, adapter, task, run } = claimed;
  const { workspace, commands, output, lease, log } = resources;
  const { store } = runner.backend;
  const { signal } = lease;

  let agent: AgentSession;
  try {
    checkBudget(task);
    await restoreWorkspace({ store, task, workspace, kept: runner.kept }, signal);
    await workspace.git(NO_PUSH, { signal });
    await setUp(commands, task.setup);
    const env = commands.environment(adapter.envPrefixes);
    // With no checkpoint there is no conversation to resume, so the reviewer starts afresh.
    const afresh = { ...task, checkpoint: undefined };
    const turn = await prepareTurn({ store, task: afresh, run, parent: undefined, workspace, env });
    agent = await AgentSession.prepare(adapter, asReview(turn, task));
  } catch (error) {
    return runPhases(log, [() => Promise.reject(error), ...windDown(resources)]);
  }

  const { settings } = runner;
  return runPhases(log, [
    () => runAgent(agent, { task, settings, commands, output, lease, log }),
    ({ ending }) => holdIfLimited(store, settings.DEBRIEF_ACCOUNT, run, ending),
    ifCompleted(async () => {
      const found = readReview(agent.lastMessage);
      return { evidence: { review: found && { ...found, agent: run.agent } } };
    }),
    ...windDown(resources),
    () => agent.cleanUp().catch((err: unknown) => log.warn({ err }, 'cannot clean up')),
  ]);
}

function asReview(turn: Turn, task: TaskRecord): Turn {
  const { instructions, interactions = [], last_review: last, under_review } = task;
  const { model, max_budget_usd } = turn.options;
  // The author's limits on turns and tools hold too, but their names mean nothing to another agent.
  const limits = task.assigned.type === task.agent.type ? turn.options : { model, max_budget_usd };
  return {
    ...turn,
    options: { ...limits, system_prompt: undefined },
    assignment: {
      instructions,
      // Nudges are left out: they quote the author's own account, which would lead the reviewer.
      interactions: interactions.filter(({ cause }) => cause !== 'nudge'),
      continuing: false,
      attachments: turn.assignment.attachments,
      review: {
        baseSha: task.git?.base_sha,
        verify: task.verify,
        flags: under_review?.brief.evidence.flags ?? [],
        instructions: task.review?.instructions,
        earlier: last && { headSha: last.head_sha, findings: last.review.findings },
      },
    },
  };
}
