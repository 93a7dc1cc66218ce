import type { Logger } from '@debrief/shared/service';
import { agentEnvironment, type Env } from '@debrief/shared/settings';
import { appendChunk, type Chunk } from '@debrief/shared/store';
import { branchOf, credentialsIn } from '@debrief/shared/task';
import { Checkpointer } from '../checkpoint/checkpointer.ts';
import type { Lease } from '../worker/lease.ts';
import { secretsIn } from '../output/mask.ts';
import { OutputWriter } from '../output/writer.ts';
import { markOf } from '../processes/mark.ts';
import type { ClaimedRun } from '../runner.ts';
import { createGit, type Git } from '../workspace/git.ts';
import { Workspace } from '../workspace/workspace.ts';

/** What the phases of one run share. */
export interface RunContext extends ClaimedRun {
  lease: Lease;
  log: Logger;
  git: Git;
  workspace: Workspace;
  output: OutputWriter;
  checkpointer: Checkpointer;
  secrets: string[];
}

export function createContext(claimed: ClaimedRun, lease: Lease): RunContext {
  const { runner, task, run } = claimed;
  const { backend } = runner;
  const git = createGit(runner.env, markOf(run.id, 'git'), task.fetch_url);
  const workspace = new Workspace(claimed.folder, branchOf(task), git);

  async function storeChunk(chunk: Chunk): Promise<boolean> {
    const stored = !lease.lost && (await appendChunk(backend.store, task.id, run.number, chunk));
    if (stored) backend.wake('output', { task: task.id });
    return stored;
  }

  return {
    ...claimed,
    lease,
    log: backend.log.child({ task: task.id, run: run.id }),
    git,
    workspace,
    output: new OutputWriter(storeChunk, (halt) => lease.halt(halt)),
    checkpointer: new Checkpointer(claimed, workspace, lease),
    secrets: [...secretsIn(runner.env), ...credentialsIn(task.fetch_url ?? '')],
  };
}

/** The environment of a process that runs in the workspace. */
export function environmentOf(
  { runner, task, run }: ClaimedRun,
  prefixes: readonly string[] = [],
): Env {
  return {
    ...agentEnvironment(runner.env, prefixes),
    DEBRIEF_TASK_ID: task.id,
    DEBRIEF_RUN: String(run.number),
    // From a plain folder, git would otherwise find a repository that holds DEBRIEF_HOME.
    GIT_CEILING_DIRECTORIES: runner.folder,
  };
}
