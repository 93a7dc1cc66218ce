import type { MergeRequest, Standing } from '../../landing.ts';

export type LandingEvent =
  // From a person
  | { type: 'merge_asked'; request: MergeRequest; by: string }
  | { type: 'closed'; by: string }
  // From the API, which gives out turns, and from the runner that watches the target
  | { type: 'turn_came' }
  | { type: 'target_seen'; head_sha: string; standing: Standing }
  // From the forge
  | { type: 'pull_linked'; number: number; url: string }
  /** The forge has been told what `pull.owed` said. */
  | { type: 'pull_told' }
  | { type: 'pull_closed' }
  /** Not `whole` if it was merged without the task's latest commits. */
  | { type: 'pull_merged'; sha: string; whole: boolean }
  /** A review has the `ids` of its line comments too. */
  | { type: 'forge_spoke'; remarks: { ids: string[]; login: string; content: string }[] }
  /** With no `error`, the fault has passed. */
  | { type: 'forge_failed'; error: string | undefined }
  | { type: 'checks_failed'; checks: { name: string; output: string }[] }
  | { type: 'checks_passed' }
  /** With `yields`, other merges into the target go first meanwhile. */
  | { type: 'merge_waits'; detail: string; yields?: true; queued?: true }
  /** The head or the target has moved since a merge run checked them. */
  | { type: 'merge_outdated' }
  | { type: 'merge_stopped'; error: string };
