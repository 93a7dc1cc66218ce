// What a test does on a forge, as its people and its CI would. Gitea and GitHub's stand-in both offer it.
import type { Front } from './front.ts';

/** `maintainer` owns every repository. `bot` is Debrief, and can write. `stranger` can only read. */
export type User = 'maintainer' | 'bot' | 'stranger';
export const USERS: User[] = ['maintainer', 'bot', 'stranger'];

export interface TestForge {
  name: 'gitea' | 'github';
  /** Debrief reaches the forge through this. The test's own requests go round it. */
  front: Front;
  tokens: Record<User, string>;
  createRepo(files?: Record<string, string>): Promise<TestRepo>;
  stop(): Promise<void>;
}

export interface TestPull {
  number: number;
  title: string;
  body: string;
  state: 'open' | 'closed' | 'merged';
  branch: string;
}

export interface LineComment {
  path: string;
  line: number;
  body: string;
}

export interface TestRepo {
  /** A task's `repo`, with pull requests. */
  spec: { url: string; forge: 'gitea' | 'github'; pull_request: true };
  /** The forge's own bare repository, to read. */
  bare: string;
  /** The maintainer commits these files to a branch. Returns the commit. */
  push(branch: string, files: Record<string, string>): Promise<string>;
  /** From then on `main` takes no push, and a merge needs the maintainer's approval. */
  protect(): Promise<void>;
  pulls(): Promise<TestPull[]>;
  comments(number: number): Promise<{ author: string; body: string }[]>;
  comment(user: User, number: number, body: string): Promise<void>;
  review(
    user: User,
    number: number,
    event: 'APPROVE' | 'REQUEST_CHANGES' | 'COMMENT',
    body: string,
    lines?: LineComment[],
  ): Promise<void>;
  report(
    sha: string,
    check: string,
    state: 'pending' | 'success' | 'failure',
    said?: string,
  ): Promise<void>;
  close(number: number): Promise<void>;
  squash(number: number): Promise<void>;
}
