// The phases of a run, in order.
import { every, messageOf } from '@debrief/shared/util';
import { getTask, raiseHold } from '@debrief/shared/store';
import {
  cutText,
  type Ending,
  type Evidence,
  firstLine,
  isHoldReason,
  type RunResult,
} from '@debrief/shared/task';
import { AgentRun } from '../agents/session.ts';
import { runSetup, runVerify } from './commands.ts';
import type { RunContext } from './context.ts';
import { endingOf, Halt } from './halt.ts';
import { reap } from '../processes/reap.ts';
import { budgetLeft, prepareTurn } from './turn.ts';
import { prepareWorkspace } from './phases/restore.ts';
import { pushBranch } from './phases/publish.ts';
import { commitLeftovers } from '../workspace/snapshot.ts';

const ERROR_BYTES = 2000;

/** A result in the making: each phase adds what it has learned, so a later failure loses none of it. */
type Progress = Omit<RunResult, 'chunks' | 'evidence'> & { evidence: Evidence };

/** Never rejects: whatever goes wrong is the run's ending. */
export async function executeRun(context: RunContext): Promise<RunResult> {
  const { task, run, lease, workspace, output, log } = context;
  const progress: Progress = { ending: { outcome: 'completed' }, evidence: {} };
  const fail = (error: unknown): void => {
    if (!(error instanceof Halt)) log.warn({ err: error }, 'the run met a fault');
    progress.ending = endingOf(error);
  };
  const timeout = startTimeout(context);

  const agent = await prepare(context).catch(fail);
  if (agent) await work(context, agent, progress).catch(fail);
  // The agent and the check reap their own children; these are what git or the setup left.
  if (task.setup || lease.halted) await reap({ mark: run.id, workspace: workspace.path });
  const { chunks, fault } = await output.close();
  if (fault && progress.ending.outcome === 'completed') fail(fault);
  if (agent) {
    await save(context, agent, progress).catch(fail);
    await agent.cleanUp().catch((err: unknown) => log.warn({ err }, 'cannot clean up'));
  }
  clearTimeout(timeout);

  if (workspace.notes.size > 0) progress.evidence.notes = [...workspace.notes];
  return { ...progress, chunks };
}

function startTimeout({ task, lease }: RunContext): NodeJS.Timeout {
  const error = `The run took longer than its ${task.timeout_seconds} seconds. Retry with a higher timeout_seconds.`;
  return setTimeout(
    () => lease.halt(new Halt('failed', 'timeout', error)),
    task.timeout_seconds * 1000,
  );
}

async function prepare(context: RunContext): Promise<AgentRun> {
  const { runner, task, adapter } = context;
  if ((budgetLeft(task) ?? 1) <= 0) {
    const error = `The task has spent its budget of $${task.agent.max_budget_usd}. Retry with a higher agent.max_budget_usd.`;
    throw new Halt('failed', 'budget', error);
  }
  const parent = task.start_from ? await getTask(runner.backend.store, task.start_from) : undefined;
  if (task.start_from && !parent && !task.checkpoint) {
    const error = `It starts from task ${task.start_from}, which was deleted. Create it again without start_from.`;
    throw new Halt('failed', 'workspace', error);
  }
  await prepareWorkspace(context, (task.checkpoint ?? parent?.checkpoint)?.workspace);
  if (task.setup) await runSetup(context, task.setup);
  const turn = await prepareTurn(context, parent);
  return new AgentRun(context, turn, await adapter.prepare(turn));
}

async function work(context: RunContext, agent: AgentRun, progress: Progress): Promise<void> {
  const { task, workspace, lease, checkpointer } = context;
  const stopCheckpoints = startCheckpoints(context, agent);
  const { ending, exitCode, usage, reading } = await agent.execute().finally(stopCheckpoints);
  Object.assign(progress, usage, { exit_code: exitCode });
  progress.ending = await holdIfLimited(context, ending);
  const todos = reading.kept_todos ? reading.open_todos : task.open_todos;
  if (todos?.length) progress.evidence.open_todos = todos;
  if (reading.denied_tools.length > 0) progress.evidence.denied_tools = reading.denied_tools;
  if (ending.outcome !== 'completed') return;

  await commitLeftovers(workspace, firstLine(task.name).replaceAll('\0', ' '), lease.saving);
  if (!task.verify) return;
  // The check may take long, and the runner may not outlast it.
  await checkpointer.commit(await agent.checkpoint(lease.saving));
  progress.evidence.verify = await runVerify(context, task.verify);
}

/** Returns the function that stops them, and waits for one in progress. */
function startCheckpoints(context: RunContext, agent: AgentRun): () => Promise<void> {
  const { runner, checkpointer, lease, log } = context;
  const take = async (): Promise<void> => checkpointer.commit(await agent.checkpoint(lease.signal));
  const report = (err: unknown): void => {
    if (!lease.halted) log.warn({ err }, 'a periodic checkpoint failed');
  };
  const intervalMs = runner.settings.DEBRIEF_CHECKPOINT_SECONDS * 1000;
  const loop = every(intervalMs, take, report, { atOnce: false });
  return () => loop.stop();
}

async function save(context: RunContext, agent: AgentRun, progress: Progress): Promise<void> {
  const { task, lease, workspace, checkpointer } = context;
  const { ending } = progress;
  try {
    lease.saving.throwIfAborted();
    progress.checkpoint = await agent.checkpoint(lease.saving);
  } catch (error) {
    // A question, a hold or a limit still stands. A crash may be due to the same cause as this.
    if (ending.outcome === 'completed' || ('reason' in ending && ending.reason === 'agent_error'))
      throw error;
    return workspace.note(
      `This run's last work was not saved: ${firstLine(messageOf(error), ERROR_BYTES)}`,
    );
  }

  const head = progress.checkpoint.workspace?.head_sha;
  if (ending.outcome !== 'completed' || !task.repo?.push || !head) return;
  // Only a run that holds the lease gets past this, and the next run knows the commit as its own.
  await checkpointer.commit(progress.checkpoint, head);
  const error = await pushBranch(workspace, head, task.push_tips ?? [], lease.signal);
  progress.pushed = error === undefined;
  if (error === undefined) return;
  progress.evidence.push_error = cutText(error || 'git gave no reason.', ERROR_BYTES, '…');
}

/** Raised at once, so that the tasks behind this one do not run into the same limit. */
async function holdIfLimited({ runner, run }: RunContext, ending: Ending): Promise<Ending> {
  if (!('reason' in ending) || !isHoldReason(ending.reason)) return ending;
  const error = cutText(ending.error, ERROR_BYTES, '…');
  const hold = {
    account: runner.settings.DEBRIEF_ACCOUNT,
    agent: run.agent,
    reason: ending.reason,
    error,
  };
  return { ...ending, retry_at: await raiseHold(runner.backend.store, hold, ending.retry_at) };
}
