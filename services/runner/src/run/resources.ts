import type { Logger } from '@debrief/shared/service';
import { appendChunk, type Chunk } from '@debrief/shared/store';
import { branchOf } from '@debrief/shared/task';
import { Checkpointer } from '../checkpoint/checkpointer.ts';
import { OutputWriter } from '../output/writer.ts';
import { Host } from '../processes/host.ts';
import type { Place } from '../processes/place.ts';
import { isSandboxed, Sandbox } from '../sandbox/sandbox.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import type { Lease } from '../worker/lease.ts';
import { createGit } from '../workspace/git.ts';
import { openRemote } from '../workspace/remote.ts';
import { Workspace } from '../workspace/workspace.ts';
import { Commands } from './commands.ts';

/** What a run of any kind owns. Only its list of phases sees this, and hands each what it needs. */
export interface RunResources {
  lease: Lease;
  log: Logger;
  /** Absent when the run's commands execute on the host. */
  sandbox: Sandbox | undefined;
  workspace: Workspace;
  commands: Commands;
  output: OutputWriter;
  checkpointer: Checkpointer;
}

export function createResources(claimed: ClaimedRun, lease: Lease): RunResources {
  const { runner, task, run, folder } = claimed;
  const { backend } = runner;

  async function storeChunk(chunk: Chunk): Promise<boolean> {
    const stored = !lease.lost && (await appendChunk(backend.store, task.id, run.number, chunk));
    if (stored) backend.wake('output', { task: task.id });
    return stored;
  }

  const host = new Host(run.id);
  // Only the host's git has credentials, and it never reads the workspace's `.git`.
  const remote = task.fetch_url
    ? openRemote(runner, host, task.fetch_url, isSandboxed(claimed))
    : undefined;
  const sandbox = isSandboxed(claimed) ? new Sandbox(claimed) : undefined;
  const place: Place = sandbox ?? host;
  const workspace = new Workspace(folder, branchOf(task), createGit(place, runner.env), remote);
  const output = new OutputWriter(storeChunk, (halt) => lease.halt(halt));
  const commands = new Commands(claimed, place, lease, output);
  workspace.secrets = commands.secretsGiven(claimed.adapter.envPrefixes);
  return {
    lease,
    log: backend.log.child({ task: task.id, run: run.number }),
    sandbox,
    workspace,
    commands,
    output,
    checkpointer: new Checkpointer(claimed, workspace, lease),
  };
}
