// The agent's turn: what it is told, running it, and what its ending means for other tasks.
import { resolve } from 'node:path';
import { modelName } from '@debrief/shared/fleet';
import type { Logger } from '@debrief/shared/service';
import type { Env } from '@debrief/shared/settings';
import { raiseHold, type Store } from '@debrief/shared/store';
import {
  cutText,
  type Ending,
  isHoldReason,
  roundCost,
  type RunRecord,
  type TaskRecord,
} from '@debrief/shared/task';
import { every } from '@debrief/shared/util';
import { evidenceIn } from '@debrief/transcript';
import type { Turn } from '../../agents/adapter.ts';
import { startAgentClock } from '../../agents/clock.ts';
import type { AgentSession } from '../../agents/session.ts';
import type { Checkpointer } from '../../checkpoint/checkpointer.ts';
import { restoreConversation } from '../../checkpoint/conversation.ts';
import type { OutputWriter } from '../../output/writer.ts';
import type { RunnerSettings } from '../../settings.ts';
import type { Lease } from '../../worker/lease.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Commands } from '../commands.ts';
import type { Findings } from '../findings.ts';
import { ERROR_BYTES, Halt } from '../halt.ts';
import { fetchAttachments } from './attachments.ts';
import { resultFileOf } from './result.ts';

export function checkBudget(task: TaskRecord): void {
  const left = budgetLeft(task);
  if (left === undefined || left > 0) return;
  const error = `The task has spent its budget of $${task.agent.max_budget_usd}. Retry with a higher agent.max_budget_usd.`;
  throw new Halt('failed', 'budget', error);
}

function budgetLeft({ agent, cost_usd = 0 }: TaskRecord): number | undefined {
  const budget = agent.max_budget_usd;
  return budget === undefined ? undefined : roundCost(budget - cost_usd);
}

function budgetOfRun(task: TaskRecord, { share_usd }: RunRecord): number | undefined {
  const left = budgetLeft(task);
  return share_usd === undefined ? left : Math.min(share_usd, left ?? Infinity);
}

interface TurnInputs {
  store: Store;
  task: TaskRecord;
  run: RunRecord;
  /** The task that this one starts from. */
  parent: TaskRecord | undefined;
  workspace: Workspace;
  env: Env;
}

/** Gathers what the adapter needs to know, with the stored conversation if it is this agent's. */
export async function prepareTurn(inputs: TurnInputs): Promise<Turn> {
  const { store, task, run, parent, workspace, env } = inputs;
  const { max_turns, allowed_tools, system_prompt } = task.agent;
  const scratch = workspace.agentScratch;
  const budget = budgetOfRun(task, run);
  const { workspace: work, conversation: saved } = task.checkpoint ?? {};
  const attachments = await fetchAttachments(store, task, scratch);
  return {
    workspace: resolve(workspace.path, task.repo?.dir ?? '.'),
    top: workspace.path,
    scratch,
    env: {
      ...env,
      ...(attachments && { DEBRIEF_ATTACHMENTS: attachments.folder }),
      ...(budget !== undefined && { DEBRIEF_BUDGET_USD: String(budget) }),
    },
    secrets: workspace.secrets.filter((secret) => Object.values(env).includes(secret)),
    options: {
      model: run.model,
      max_turns,
      allowed_tools,
      system_prompt,
      max_budget_usd: budget,
    },
    trustRepoConfig: task.trust_repo_config,
    assignment: {
      instructions: task.instructions,
      interactions: task.interactions ?? [],
      branch: task.repo && workspace.branch,
      dir: task.repo?.dir,
      continuing: work?.bundle !== undefined && !work.inherited,
      workspaceNews: workspace.news,
      lastBrief: task.brief,
      parentSummary: parent?.summary,
      failedVerify: task.failed_verify,
      failedChecks: task.failed_checks,
      attachments,
      result: task.result_schema
        ? { schema: task.result_schema, file: resultFileOf(workspace) }
        : undefined,
    },
    resume:
      saved?.agent === run.agent ? await restoreConversation(store, saved, scratch) : undefined,
  };
}

interface AgentInputs {
  task: TaskRecord;
  settings: Pick<RunnerSettings, 'DEBRIEF_CHECKPOINT_SECONDS' | 'DEBRIEF_STALL_SECONDS'>;
  commands: Commands;
  output: OutputWriter;
  /** Absent in a review, which saves nothing. */
  checkpointer?: Checkpointer;
  lease: Lease;
  log: Logger;
}

/** Runs the agent to its end, taking checkpoints while it works. */
export async function runAgent(agent: AgentSession, inputs: AgentInputs): Promise<Findings> {
  const { task, settings, commands, output, checkpointer, lease, log } = inputs;
  const checkpoints = every(
    settings.DEBRIEF_CHECKPOINT_SECONDS * 1000,
    async () => {
      commands.fetchAgentFiles();
      await checkpointer?.keep(agent, lease.signal);
    },
    (err) => {
      if (!lease.halted) log.warn({ err }, 'a periodic checkpoint failed');
    },
    { atOnce: false },
  );
  const clock = startAgentClock(settings.DEBRIEF_STALL_SECONDS, (halt) => lease.halt(halt));
  const { ending, exitCode, usage, reading } = await agent
    .execute(commands, output, clock)
    .finally(() => checkpoints.stop());

  const evidence = evidenceIn(reading, task.open_todos);
  return { ending, exit_code: exitCode, ...usage, evidence };
}

/** After a rate limit or a refused login, holds back the account's other tasks for this agent or model. */
export async function holdIfLimited(
  store: Store,
  account: string,
  { agent, model }: Pick<RunRecord, 'agent' | 'model'>,
  ending: Ending,
): Promise<Findings> {
  if (!('reason' in ending) || !isHoldReason(ending.reason)) return {};
  const error = cutText(ending.error, ERROR_BYTES, '…');
  const scope = { account, agent, ...(ending.model_only && { model: modelName(model) }) };
  const hold = { ...scope, reason: ending.reason, error };
  return { ending: { ...ending, retry_at: await raiseHold(store, hold, ending.retry_at) } };
}
