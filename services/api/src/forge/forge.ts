// All that Debrief asks of a forge, for one repository. Times are the forge's, in milliseconds.
import type { MergeMethod } from '@debrief/shared/task';

export interface Forge {
  /** The forge's own clock, at its latest reply. */
  now(): number;
  /** When each pull request last changed, for at least those that did so since `time`. */
  changedSince(time: number): Promise<Map<number, number>>;

  /** Nothing, if one is already open for these branches. */
  open(branches: Branches, text: Text): Promise<PullRequest | undefined>;
  /** The open one for these branches, and those that were closed lately. */
  find(branches: Branches): Promise<PullRequest[]>;
  get(number: number): Promise<PullRequest>;
  update(number: number, change: Partial<Text> & { state?: 'open' | 'closed' }): Promise<void>;
  /** Whether the commit is one of the pull request's. */
  includes(pull: PullRequest, sha: string): Promise<boolean>;

  /** Comments, line comments and reviews. By anyone. */
  remarks(number: number): Promise<Remark[]>;
  comment(number: number, body: string): Promise<void>;
  canWrite(login: string, number: number): Promise<boolean>;

  checks(sha: string): Promise<Check[]>;
  tipOf(branch: string): Promise<string>;
  merge(number: number, order: MergeOrder): Promise<MergeReply>;
}

export interface Branches {
  branch: string;
  target: string;
}

export interface Text {
  title: string;
  body: string;
}

export interface PullRequest extends Branches {
  number: number;
  url: string;
  body: string;
  state: 'open' | 'closed' | 'merged';
  head: string;
  /** Where it is in the target, once it is merged. */
  merged_as?: string;
}

export interface Remark {
  /** Unique in its pull request, and unchanged by an edit. */
  id: string;
  author: string;
  at: number;
  body: string;
  /** Present on a line comment. */
  path?: string;
  line?: number;
  /** Present on a review: its author's line comments, which are also remarks of their own. */
  lines?: Remark[];
  requestsChanges?: boolean;
}

export interface Check {
  name: string;
  state: 'pending' | 'passed' | 'failed';
  /** What a check that failed said. */
  said?: string;
}

export interface MergeOrder extends Text {
  method: MergeMethod;
  /** The forge must refuse any other head. */
  head: string;
}

export type MergeReply =
  | { result: 'merged'; sha: string }
  /** `moved`: the head or the target. `busy`: the forge is still working out whether it merges. */
  | { result: 'moved' | 'busy' | 'queued' }
  | { result: 'needs_approval' | 'needs_checks' | 'refused'; said: string };
