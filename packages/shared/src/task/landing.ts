// From done to merged: what clients see and send, and the bookkeeping behind it.
import { z } from 'zod';
import type { TaskRecord } from './record.ts';
import type { Verify } from './schema.ts';

export const landingStateSchema = z.enum(['ready', 'conflicts', 'merging', 'merged', 'closed']);
export type LandingState = z.infer<typeof landingStateSchema>;

export const landingSchema = z
  .object({
    state: landingStateSchema,
    url: z.string().optional().describe('Its pull request.'),
    sha: z.string().optional().describe('Where it is in the target, once it is merged.'),
    detail: z.string().optional().describe('The paths that conflict, or what it waits for.'),
  })
  .meta({ id: 'Landing', description: 'Where done work stands with its target branch.' });
export type Landing = z.infer<typeof landingSchema>;

export const mergeMethodSchema = z.enum(['merge', 'squash']);
export type MergeMethod = z.infer<typeof mergeMethodSchema>;

export const mergeRequestSchema = z
  .strictObject({
    method: mergeMethodSchema.optional().describe('Defaults to `merge`.'),
    head_sha: z
      .string()
      .regex(/^[0-9a-f]{7,64}$/i, "must be a commit's SHA, or its first 7 digits or more")
      .optional()
      .describe("Refuses the merge unless this is still the task's `git.head_sha`."),
  })
  .meta({ id: 'MergeRequest' });
export type MergeRequest = z.infer<typeof mergeRequestSchema>;

/** A merge that was asked for, and has not ended. */
export interface Merge {
  method: MergeMethod;
  by: string;
  asked_at: string;
  /** The request named a head, so commits that others add to the branch stop it. */
  exact?: true;
  /** A person asked for it, and the agent has not run since. */
  seen?: true;
  /** It waits for its turn, for its merge run, for the agent, or for the forge. */
  step: 'turn' | 'run' | 'agent' | 'forge';
  /** What the task goes back to after a merge run. One that is pinned done may be in any state. */
  from?: Pick<TaskRecord, 'state' | 'state_reason' | 'error' | 'question'>;
  /** The paths in which its latest merge run met a conflict. */
  conflicts?: string[];
  /** The agent is mending the combination, so its workspace gets the target merged in. */
  mending?: true;
  /**
   * The task's pin, which comes back once the agent is done again. On the task meanwhile, it would
   * call an agent done that had crashed among the conflicts, or had asked a question.
   */
  pin?: TaskRecord['pin'];
  /** What a merge run checked and pushed to the pull request. */
  checked?: { head_sha: string; target_sha: string };
  /** It is in the forge's merge queue. */
  queued?: true;
  /** How often in a row the repository could not be reached, and when to try it again. */
  outage?: { tries: number; retry_at: string };
}

/** What a merge run found or did. */
export type MergeResult =
  | { outcome: 'merged'; sha: string }
  /** The combination is on the pull request's branch, for the forge to merge. */
  | { outcome: 'pushed'; head_sha: string; target_sha: string }
  | { outcome: 'moved' }
  /** With `setup`, it was that command which failed, though it passes on the target alone. */
  | { outcome: 'check_failed'; setup?: Verify }
  /** With `wait`, another task's agent is resolving a conflict in the same file. */
  | { outcome: 'conflict'; paths: string[]; wait: boolean }
  /** `unreachable` passes by itself. `refused` needs a person. */
  | { outcome: 'unreachable' | 'refused'; error: string };

/** How a task's work stands with the latest commit of its target. */
export type Standing =
  { state: 'ready' } | { state: 'conflicts'; paths: string[] } | { state: 'merged'; sha: string };

export interface PullLink {
  number: number;
  /** The comments and reviews that have reached the agent. */
  heard?: string[];
  /** The state that the forge has yet to be told, after the task was closed or taken up again. */
  owed?: 'open' | 'closed';
}

/** What the API knows of a pull request. Only it writes this, and without raising `rev`. */
export interface ForgeNotes {
  /** The task's `rev`, and the forge's time, when the pull request was last read. */
  rev?: number;
  read_at?: number;
  /** A request to open it was sent, and may have worked even if no reply came. */
  opening?: true;
  /** When a comment was sent that has had no reply. */
  posting_at?: number;
  /** The id of the question that was last posted, and a hash of the text that was last sent. */
  asked?: string;
  text?: string;
  /** The pull request's head, and when Debrief first saw it. */
  head?: string;
  head_since?: number;
  /** Since when its checks have been awaited. They are read at each poll while this is set. */
  waiting_since?: number;
}

/** The part of a task's record that only landing uses. */
export interface LandingRecord {
  /** The head that `landing` is about. Later work makes a merged or closed task `ready` again. */
  landing_head?: string;
  merge?: Merge;
  /** The method of the latest merge, which a retry uses again. */
  last_method?: MergeMethod;
  /** The target whose turn it holds. A unique index keeps two tasks from holding one. */
  merge_turn?: string;
  /** The brief that said done, while a merge or a forge's checks wait on a person. */
  done_brief?: TaskRecord['brief'];
  pull?: PullLink;
  /** How many pull requests it has had merged. More work after a merge gets a new one. */
  pulls_merged?: number;
  /** The forge's fault that `landing.detail` shows, to be cleared once it has passed. */
  forge_fault?: string;
  forge_notes?: ForgeNotes;
}

type Targeted = Pick<TaskRecord, 'repo' | 'git'>;

/** Tasks of release 0.1 recorded no target, until their next run finds it. */
export function targetName({ repo, git }: Targeted): string {
  return repo?.target ?? git?.target ?? 'the target';
}

/** The same for `file:///srv/app` and `/srv/app/`, and with or without `.git`. */
export function repoKey({ repo }: Pick<TaskRecord, 'repo'>): string {
  return (repo?.url ?? '').replace(/^file:\/\/|\/?(?:\.git)?\/*$/g, '');
}

export function targetKey(task: Targeted): string {
  return `${repoKey(task)} ${targetName(task)}`;
}

export type Merging = Pick<TaskRecord, 'id' | 'status' | 'repo' | 'git' | 'merge' | 'merge_turn'>;

/**
 * Whether another task's agent is resolving a conflict in one of these paths. Five tasks that each
 * add a line to one changelog must be resolved one by one: at once, each would undo the others'.
 */
export function waitsForAgent(task: Merging, paths: string[], all: Merging[]): boolean {
  return all.some(
    ({ merge, ...other }) =>
      other.id !== task.id &&
      merge?.mending &&
      // A task that waits on a person, for an answer or an approval, keeps no other merge waiting.
      (other.status === 'working' || merge.step === 'turn' || other.merge_turn) &&
      targetKey(other) === targetKey(task) &&
      merge.conflicts?.some((path) => paths.includes(path)),
  );
}

/** For each target whose turn is free, the task that has waited longest and can go on. */
export function nextInTurn(all: Merging[], now: Date): Merging[] {
  const taken = new Set(all.map((task) => task.merge_turn));
  const askedAt = (task: Merging): string => `${task.merge?.asked_at} ${task.id}`;
  return all
    .toSorted((a, b) => askedAt(a).localeCompare(askedAt(b)))
    .filter((task) => {
      const { step, mending, conflicts, outage } = task.merge ?? {};
      if (step !== 'turn' || taken.has(targetKey(task))) return false;
      if (outage && outage.retry_at > now.toISOString()) return false;
      if (conflicts && !mending && waitsForAgent(task, conflicts, all)) return false;
      taken.add(targetKey(task));
      return true;
    });
}
