// Keeping what a run made: its commits, its output, and its last checkpoint.
import { type Ending, firstLine } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import type { Checkpointer, ConversationSource } from '../../checkpoint/checkpointer.ts';
import type { OutputWriter } from '../../output/writer.ts';
import { commitLeftovers } from '../../workspace/snapshot.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Findings } from '../findings.ts';
import { ERROR_BYTES } from '../halt.ts';

/** Commits what the agent left uncommitted, with the task's name as the message. */
export function commitWork(workspace: Workspace, name: string, signal: AbortSignal): Promise<void> {
  return commitLeftovers(workspace, firstLine(name).replaceAll('\0', ' '), signal);
}

/** A run whose output was cut or lost does not count as completed. */
export async function closeOutput(output: OutputWriter, ending: Ending): Promise<Findings> {
  const { chunks, fault } = await output.close();
  return fault && ending.outcome === 'completed' ? { chunks, ending: fault.ending } : { chunks };
}

/** Uploads the last checkpoint. The task points to it once the run's result is stored. */
export async function save(
  checkpointer: Checkpointer,
  conversation: ConversationSource,
  workspace: Workspace,
  ending: Ending,
  signal: AbortSignal,
): Promise<Findings> {
  try {
    signal.throwIfAborted();
    return { checkpoint: await checkpointer.upload(conversation, signal) };
  } catch (error) {
    // A question or a rate limit still matters more than this failure. An agent's crash does not:
    // a full disk, say, would explain both.
    const crashed = 'reason' in ending && ending.reason === 'agent_error';
    if (ending.outcome === 'completed' || crashed) throw error;
    const cause = firstLine(messageOf(error), ERROR_BYTES);
    workspace.note(`This run's last work was not saved: ${cause}`);
    return {};
  }
}
