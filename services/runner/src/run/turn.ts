import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { downloadFile } from '@debrief/shared/store';
import { roundCost, type TaskRecord } from '@debrief/shared/task';
import type { ConversationFile, Turn } from '../agents/adapter.ts';
import { environmentOf, type RunContext } from './context.ts';

/** Gathers what the adapter needs to know, with the conversation if this agent has one. */
export async function prepareTurn(
  context: RunContext,
  parent: TaskRecord | undefined,
): Promise<Turn> {
  const { task, run, adapter, workspace } = context;
  const { max_turns, allowed_tools, system_prompt } = task.agent;
  const scratch = workspace.agentScratch;
  return {
    workspace: workspace.path,
    scratch,
    env: environmentOf(context, adapter.envPrefixes),
    options: {
      model: run.model,
      max_turns,
      allowed_tools,
      system_prompt,
      max_budget_usd: budgetLeft(task),
    },
    assignment: {
      instructions: task.instructions,
      interactions: task.interactions ?? [],
      branch: task.repo && workspace.branch,
      continuing: task.checkpoint?.workspace?.bundle !== undefined,
      lastBrief: task.brief,
      parentSummary: parent?.summary,
      failedVerify: task.failed_verify,
    },
    resume: await restoreConversation(context, scratch),
  };
}

export function budgetLeft({ agent, cost_usd = 0 }: TaskRecord): number | undefined {
  return agent.max_budget_usd === undefined
    ? undefined
    : roundCost(agent.max_budget_usd - cost_usd);
}

async function restoreConversation(
  { runner, task, run }: RunContext,
  scratch: string,
): Promise<ConversationFile | undefined> {
  const saved = task.checkpoint?.conversation;
  if (!saved?.file || saved.agent !== run.agent) return undefined;
  const path = join(scratch, 'restored-conversation.jsonl');
  await writeFile(path, downloadFile(runner.backend.store, saved.file), { mode: 0o600 });
  return { sessionId: saved.session_id, path };
}
