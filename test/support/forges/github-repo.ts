// One repository of GitHub's stand-in: real git, and pull requests kept in memory.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitFiles, createRepo, git } from '../git.ts';
import type { TestRepo, User } from './forge.ts';
import type { Json } from './github-description.ts';

/** GitHub counts whole seconds. */
const now = () => new Date().toISOString().replace(/\.\d+/, '');
const PROTECTED = `#!/bin/sh
test "$1" != refs/heads/main || { echo "error: GH006: Protected branch update failed for $1."; exit 1; }
`;

export class GitHubRepo {
  readonly pulls: Json[] = [];
  readonly checkRuns: Json[] = [];
  readonly statuses: Record<string, Json[]> = {};
  readonly bare: string;
  readonly url: string;
  readonly #clone: string;
  needsApproval = false;
  hasMergeQueue = false;
  /** As with a fine-grained token. */
  hidesCheckRuns = false;
  #ids = 0;

  constructor(dir: string, name: string, origin: string, files?: Record<string, string>) {
    this.#clone = createRepo(dir, files);
    this.bare = join(dir, `maintainer/${name}.git`);
    this.url = `${origin}/maintainer/${name}`;
    git(dir, 'clone', '--quiet', '--bare', this.#clone, this.bare);
  }

  tipOf(branch: string): string {
    return git(this.bare, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  }

  /** An open pull request follows its branch, and a push counts as an update. */
  followBranches() {
    const refs = git(this.bare, 'for-each-ref', '--format=%(refname:short) %(objectname)');
    const tips = Object.fromEntries(refs.split('\n').map((line) => line.split(' ')));
    for (const pull of this.pulls) {
      const sha = tips[pull.branch];
      if (pull.state === 'open' && sha !== pull.sha) this.update(pull, { sha });
    }
  }

  open({ head: branch, base, title, body }: Json): Json {
    const number = this.pulls.length + 1;
    const lists = { comments: [], reviews: [], lines: [] };
    const pull = { number, branch, base, title, body, state: 'open', ...lists };
    this.pulls.push(this.update(pull, { sha: this.tipOf(branch), from: this.tipOf(base) }));
    return pull;
  }

  update(pull: Json, change: Json = {}): Json {
    return Object.assign(pull, change, { updated_at: now() });
  }

  comment(pull: Json, login: User, body: string): Json {
    this.update(pull).comments.push({ id: ++this.#ids, user: { login }, body, created_at: now() });
    return pull.comments.at(-1);
  }

  merge(pull: Json, method: string, message: string): string {
    const target = this.tipOf(pull.base);
    const tree = git(this.bare, 'merge-tree', '--write-tree', target, pull.sha);
    const parents = method === 'squash' ? ['-p', target] : ['-p', target, '-p', pull.sha];
    const sha = git(this.bare, 'commit-tree', ...parents, '-m', message, tree);
    git(this.bare, 'update-ref', `refs/heads/${pull.base}`, sha);
    this.update(pull, { state: 'closed', merged_at: now(), merged_as: sha });
    return sha;
  }

  forTests(): TestRepo {
    const pull = (number: number) => this.pulls[number - 1];
    return {
      spec: { url: `${this.url}.git`, forge: 'github', pull_request: true },
      bare: this.bare,
      push: async (branch, files) => {
        git(this.#clone, 'fetch', '--quiet', this.bare, branch);
        git(this.#clone, 'reset', '--quiet', '--hard', 'FETCH_HEAD');
        const sha = commitFiles(this.#clone, files);
        git(this.#clone, 'push', '--quiet', this.bare, `HEAD:${branch}`);
        this.followBranches();
        return sha;
      },
      protect: async () => {
        this.needsApproval = true;
        writeFileSync(join(this.bare, 'hooks/update'), PROTECTED, { mode: 0o755 });
      },
      pulls: async () =>
        this.pulls.map(({ number, title, body, state, merged_at, branch }) => ({
          number,
          title,
          body,
          state: merged_at ? 'merged' : state,
          branch,
        })),
      comments: async (number) =>
        pull(number).comments.map(({ user, body }: Json) => ({ author: user.login, body })),
      comment: async (user, number, body) => void this.comment(pull(number), user, body),
      review: async (login, number, event, body, lines = []) => {
        const states = {
          APPROVE: 'APPROVED',
          REQUEST_CHANGES: 'CHANGES_REQUESTED',
          COMMENT: 'COMMENTED',
        };
        const [id, user] = [++this.#ids, { login }];
        const reviewed = this.update(pull(number));
        reviewed.reviews.push({ id, user, body, state: states[event], submitted_at: now() });
        for (const line of lines) {
          const origin = { user, pull_request_review_id: id, created_at: now() };
          reviewed.lines.push({ id: ++this.#ids, ...origin, ...line });
        }
      },
      report: async (head_sha, name, state, summary = '') => {
        this.checkRuns.push({
          id: ++this.#ids,
          head_sha,
          name,
          status: state === 'pending' ? 'in_progress' : 'completed',
          conclusion: state === 'pending' ? null : state,
          output: { summary },
        });
      },
      close: async (number) => void this.update(pull(number), { state: 'closed' }),
      squash: async (number) => void this.merge(pull(number), 'squash', pull(number).title),
    };
  }
}
