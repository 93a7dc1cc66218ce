// Keeping what a run made: its commits, its output, and its last checkpoint.
import { existsSync } from 'node:fs';
import {
  type Checkpoint,
  describeUnsaved,
  type Ending,
  firstLine,
  type RunResult,
  type Unsaved,
} from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import {
  boundLosses,
  type Checkpointer,
  type ConversationSource,
} from '../../checkpoint/checkpointer.ts';
import type { OutputWriter } from '../../output/writer.ts';
import { finishWork } from '../../workspace/finish.ts';
import { STASHED } from '../../workspace/left-behind.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Findings, Phase } from '../findings.ts';
import { endingOf, ERROR_BYTES, Halt } from '../halt.ts';
import type { RunResources } from '../resources.ts';

const STASH_NOTE = "Stashed changes were not saved to the task's branch. The stash is kept.";

/**
 * Commits what the agent left uncommitted, with the task's name as the message. What cannot go with
 * the branch, such as conflict markers, is evidence, and the branch is then not pushed.
 */
export async function commitWork(
  workspace: Workspace,
  name: string,
  signal: AbortSignal,
): Promise<Findings> {
  const message = firstLine(name).replaceAll('\0', ' ');
  const unsaved = await finishWork(workspace, message, signal).catch((error: unknown) => {
    signal.throwIfAborted();
    return [failed('could not be committed', error)];
  });
  if (unsaved.length > 0) return { evidence: { unsaved } };
  workspace.pushable = workspace.finished?.head;
  return {};
}

/** The phases that end a run's commands, whatever its kind. */
export function windDown({ commands, output }: RunResources): Phase[] {
  return [() => commands.endLeftovers(), ({ ending }) => closeOutput(output, ending)];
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
  { ending, evidence }: Pick<RunResult, 'ending' | 'evidence'>,
  signal: AbortSignal,
): Promise<Findings> {
  const report = (checkpoint: Checkpoint): Findings => {
    const unsaved = boundLosses([...(checkpoint.lost ?? []), ...(evidence?.unsaved ?? [])]);
    for (const item of unsaved ?? []) {
      workspace.note(item.detail === STASHED ? STASH_NOTE : describeUnsaved(item));
    }
    return { checkpoint, ...(unsaved && { evidence: { unsaved } }) };
  };

  try {
    signal.throwIfAborted();
    return report(await checkpointer.upload(conversation, signal, { last: true }));
  } catch (error) {
    // With the whole folder gone, the run is tried again from the last checkpoint.
    if (ending.outcome === 'completed' && !existsSync(workspace.path)) throw error;
    const lost = boundLosses([
      failed('was not saved as the run left it', error),
      ...workspace.lost,
    ]);
    // A question or a rate limit still matters more than this failure. An agent's crash does not:
    // a full disk, say, would explain both.
    const crashed = 'reason' in ending && ending.reason === 'agent_error';
    const ends = crashed || (ending.outcome === 'completed' && error instanceof Halt);
    return {
      ...report({ ...checkpointer.current, lost }),
      ...(ends && { ending: endingOf(error) }),
    };
  }
}

function failed(what: string, error: unknown): Unsaved {
  return { path: '.', detail: `${what}: ${firstLine(messageOf(error), ERROR_BYTES)}` };
}
