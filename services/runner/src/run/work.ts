// A run in which the agent works on its task: its phases, in order.
import type { RunResult } from '@debrief/shared/task';
import { AgentSession } from '../agents/session.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import { ifCompleted, type Phase, runPhases } from './findings.ts';
import { checkBudget, holdIfLimited, prepareTurn, runAgent } from './phases/agent.ts';
import { publish } from './phases/publish.ts';
import { findParent, restoreWorkspace } from './phases/restore.ts';
import { closeOutput, commitWork, save } from './phases/save.ts';
import { setUp } from './phases/setup.ts';
import { verify } from './phases/verify.ts';
import type { RunResources } from './resources.ts';

/** Never rejects: whatever goes wrong is the run's ending. */
export async function work(claimed: ClaimedRun, resources: RunResources): Promise<RunResult> {
  const { runner, adapter, task, run } = claimed;
  const { workspace, cloner, commands, output, checkpointer, lease, log } = resources;
  const { store } = runner.backend;
  const windDown: Phase[] = [
    () => commands.endLeftovers(),
    ({ ending }) => closeOutput(output, ending),
  ];

  let agent: AgentSession;
  try {
    checkBudget(task);
    const parent = await findParent(store, task);
    await restoreWorkspace({ store, cloner, task, parent, workspace }, lease.signal);
    await setUp(commands, task.setup);
    const env = commands.environment(adapter.envPrefixes);
    const turn = await prepareTurn({ store, task, run, parent, workspace, env });
    agent = await AgentSession.prepare(adapter, turn, task.checkpoint?.conversation);
  } catch (error) {
    // No agent has run, so there is no work to save.
    return runPhases(log, [() => Promise.reject(error), ...windDown]);
  }

  const { settings } = runner;
  return runPhases(log, [
    () => runAgent(agent, { task, settings, commands, output, checkpointer, lease, log }),
    ({ ending }) => holdIfLimited(store, settings.DEBRIEF_ACCOUNT, run.agent, ending),
    ifCompleted(() => commitWork(workspace, task.name, lease.saving)),
    ifCompleted(() => verify(commands, task.verify, () => checkpointer.keep(agent, lease.saving))),
    ...windDown,
    ({ ending }) => save(checkpointer, agent, workspace, ending, lease.saving),
    ifCompleted(({ checkpoint }) =>
      publish(task, workspace, checkpointer, checkpoint, lease.signal),
    ),
    () => agent.cleanUp().catch((err: unknown) => log.warn({ err }, 'cannot clean up')),
  ]);
}
