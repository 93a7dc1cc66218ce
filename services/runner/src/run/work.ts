// A run in which the agent works on its task: its phases, in order.
import type { RunResult, TaskRecord } from '@debrief/shared/task';
import { AgentSession } from '../agents/session.ts';
import type { ConversationSource } from '../checkpoint/checkpointer.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import { ifCompleted, type Phase, runPhases } from './findings.ts';
import { checkBudget, holdIfLimited, prepareTurn, runAgent } from './phases/agent.ts';
import { inspect } from './phases/inspect.ts';
import { bringInTarget } from './phases/combine.ts';
import { publish } from './phases/publish.ts';
import { planRepeat } from './phases/repeat.ts';
import { findParent, restoreWorkspace } from './phases/restore.ts';
import { collectResult, restoreResult, resultFileOf } from './phases/result.ts';
import { commitWork, save, windDown } from './phases/save.ts';
import { setUp, setUpForWork } from './phases/setup.ts';
import { verify } from './phases/verify.ts';
import type { RunResources } from './resources.ts';

/** What runs once the work is committed. */
type CheckCommands = Pick<TaskRecord, 'setup' | 'verify'>;

/** Never rejects: whatever goes wrong is the run's ending. */
export async function work(claimed: ClaimedRun, resources: RunResources): Promise<RunResult> {
  const { runner, adapter, task, run } = claimed;
  const { workspace, commands, output, checkpointer, lease, log } = resources;
  const { store } = runner.backend;

  let agent: AgentSession;
  let toRun: CheckCommands;
  try {
    if (!task.repeat) checkBudget(task);
    const parent = await findParent(store, task);
    const adjust = (): Promise<string | undefined> => bringInTarget(task, workspace, lease.signal);
    await restoreWorkspace(
      { store, task, parent, workspace, kept: runner.kept, takeIn: true, adjust },
      lease.signal,
    );
    await restoreResult(store, task, workspace);
    const repeat = await planRepeat(task, workspace, lease.signal);
    const checks = repeat?.checks ?? true;
    const setup = checks ? task.setup : undefined;
    const toSetUp = { command: setup, mending: task.merge?.mending === true };
    const { putOff } = await setUpForWork(commands, toSetUp, workspace, lease.signal);
    toRun = { setup: putOff ? setup : undefined, verify: checks ? task.verify : undefined };
    if (repeat) {
      const conversation = { saveConversation: async () => task.checkpoint?.conversation };
      return await runPhases(log, [
        async () => ({ evidence: repeat.evidence }),
        ...afterTheAgent(claimed, resources, conversation, toRun),
      ]);
    }

    checkBudget(task);
    const env = {
      ...commands.environment(adapter.envPrefixes),
      DEBRIEF_RESULT_FILE: resultFileOf(workspace),
    };
    const turn = await prepareTurn({ store, task, run, parent, workspace, env });
    agent = await AgentSession.prepare(adapter, turn, task.checkpoint?.conversation);
  } catch (error) {
    // No agent has run, so there is no work to save.
    return runPhases(log, [() => Promise.reject(error), ...windDown(resources)]);
  }

  const { settings } = runner;
  return runPhases(log, [
    () => runAgent(agent, { task, settings, commands, output, checkpointer, lease, log }),
    ({ ending }) => holdIfLimited(store, settings.DEBRIEF_ACCOUNT, run, ending),
    ...afterTheAgent(claimed, resources, agent, toRun),
    () => agent.cleanUp().catch((err: unknown) => log.warn({ err }, 'cannot clean up')),
  ]);
}

function afterTheAgent(
  claimed: ClaimedRun,
  resources: RunResources,
  conversation: ConversationSource,
  toRun: CheckCommands,
): Phase[] {
  const { task } = claimed;
  const { workspace, commands, checkpointer, lease, log } = resources;
  const sandboxed = resources.sandbox !== undefined;
  return [
    ifCompleted(() => commitWork(workspace, task.name, lease.saving)),
    // A check may take an hour. If the runner dies meanwhile, the agent's work must not go with it.
    ifCompleted(async () => {
      if (!toRun.setup && !toRun.verify) return;
      // If this fails, so will `save`, which says what was lost.
      await checkpointer
        .keep(conversation, lease.saving)
        .catch((err: unknown) => log.warn({ err }, 'cannot save the work before its check'));
    }),
    // With the conflict still there it would fail again, and the reason would not be `unsaved`.
    ifCompleted(({ evidence }) => setUp(commands, evidence?.unsaved ? undefined : toRun.setup)),
    ifCompleted(() => verify(commands, toRun.verify)),
    ...windDown(resources),
    (soFar) => save(checkpointer, conversation, workspace, soFar, lease.saving),
    ifCompleted(({ checkpoint }) => inspect(task, workspace, checkpoint?.workspace, lease.saving)),
    (soFar) =>
      collectResult(claimed, { workspace, secrets: commands.secrets, signal: lease.saving }, soFar),
    ifCompleted((soFar) =>
      publish({ task, workspace, checkpointer, sandboxed }, soFar, lease.signal),
    ),
  ];
}
