// The part of a checkpoint that holds a workspace.
import type { Unsaved } from './schema.ts';

/** An immutable file in the store. */
export interface StoredFile {
  id: string;
  bytes: number;
  parts: number;
}

export interface SavedWorkspace {
  /** Absent in a plain folder, as is `head_sha`. */
  base_sha?: string;
  head_sha?: string;
  /** The tree of all unignored files, committed or not. */
  tree_sha: string;
  /** A commit of that tree on top of `head_sha`, when there is uncommitted work. */
  snapshot_sha?: string;
  /** A commit that carries what the branch cannot: LFS content, submodules' work, an open merge. */
  state_sha?: string;
  /** The latest commit that someone else put on the task's branch. No push may drop it. */
  theirs_sha?: string;
  /** What others added to that branch, each time as `from..to`. The agent's own commits lie between. */
  taken_in?: string[];
  /** With `start_from`: the commit that holds the parent's work, which `protect` does not judge. */
  inherited_sha?: string;
  /** Earlier heads. A branch that `debrief checkout` left at one holds nobody else's work. */
  own_tips?: string[];
  /** A copy of the work of the task in `start_from`, made when this one was released. */
  inherited?: true;
  /** The branch that the work is meant for, as the runner found it. */
  target?: string;
  files_changed: number;
  additions?: number;
  deletions?: number;
  /** Both are absent when nothing has changed. */
  bundle?: StoredFile;
  patch?: StoredFile;
}

export interface Loss extends Unsaved {
  seen?: true;
}
