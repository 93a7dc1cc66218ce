// The routes of GitHub's stand-in, below /repos/{owner}/{repo}. Refusals are in GitHub's words.
import { git } from '../git.ts';
import type { User } from './forge.ts';
import type { Json } from './github-description.ts';
import type { GitHubRepo } from './github-repo.ts';

interface Call {
  repo: GitHubRepo;
  user: User;
  /** The path's last parameter, and the pull request that it numbers. */
  param: string;
  pull: Json;
  query: URLSearchParams;
  body: Json;
  /** Cuts a list to the page that was asked for, and sets `Link`. */
  page: (items: Json[]) => Json[];
}

function view(repo: GitHubRepo, pull: Json) {
  const { number, title, body, state, updated_at, merged_at = null } = pull;
  return {
    number,
    title,
    body,
    state,
    updated_at,
    merged_at,
    html_url: `${repo.url}/pull/${number}`,
    merge_commit_sha: pull.merged_as ?? 'f'.repeat(40),
    head: { ref: pull.branch, sha: pull.sha },
    base: { ref: pull.base },
  };
}

const whole = (repo: GitHubRepo, pull: Json) => ({ ...view(repo, pull), merged: !!pull.merged_at });

export const ROUTES: Record<string, (call: Call) => [status: number, reply: Json]> = {
  'GET /pulls': ({ repo, query, page }) => {
    const head = query.get('head');
    const pulls = repo.pulls.filter((pull) => !head || head === `maintainer:${pull.branch}`);
    pulls.sort((a, b) => b.updated_at.localeCompare(a.updated_at));
    return [200, page(pulls).map((pull) => view(repo, pull))];
  },
  'POST /pulls': ({ repo, body }) => {
    if (!repo.pulls.some(({ branch, state }) => branch === body.head && state === 'open')) {
      return [201, whole(repo, repo.open(body))];
    }
    const message = `A pull request already exists for maintainer:${body.head}.`;
    return [422, { message: 'Validation Failed', errors: [{ code: 'custom', message }] }];
  },
  'GET /pulls/{pull_number}': ({ repo, pull }) => [200, whole(repo, pull)],
  'PATCH /pulls/{pull_number}': ({ repo, pull, body }) => [
    200,
    whole(repo, repo.update(pull, body)),
  ],
  'GET /pulls/{pull_number}/commits': ({ repo, pull, page }) => {
    const shas = git(repo.bare, 'rev-list', `${pull.from}..${pull.sha}`).split('\n');
    return [200, page(shas.map((sha) => ({ sha })))];
  },
  'GET /pulls/{pull_number}/reviews': ({ pull, page }) => [200, page(pull.reviews)],
  'GET /pulls/{pull_number}/comments': ({ pull, page }) => [200, page(pull.lines)],
  'GET /issues/{issue_number}/comments': ({ pull, page }) => [200, page(pull.comments)],
  'POST /issues/{issue_number}/comments': ({ repo, pull, user, body }) => [
    201,
    repo.comment(pull, user, body.body),
  ],
  'GET /collaborators/{username}/permission': ({ param }) => [
    200,
    { permission: { maintainer: 'admin', bot: 'write' }[param] ?? 'read' },
  ],
  'GET /commits/{ref}/status': ({ repo, param, page }) => {
    return [200, { state: 'pending', statuses: page(repo.statuses[param] ?? []) }];
  },
  'GET /commits/{ref}/check-runs': ({ repo, param, page }) => [
    200,
    { check_runs: page(repo.checkRuns.filter(({ head_sha }) => head_sha === param)) },
  ],
  'GET /check-runs/{check_run_id}/annotations': () => [
    200,
    [{ path: 'src/a.ts', start_line: 7, message: 'x is never used' }],
  ],
  'GET /actions/runs': ({ repo, query, page }) => {
    const own = repo.checkRuns.filter(({ head_sha }) => head_sha === query.get('head_sha'));
    const runs = own.map(({ id, name, status, conclusion }) => ({ id, name, status, conclusion }));
    return [200, { workflow_runs: page(runs) }];
  },
  'GET /branches/{branch}': ({ repo, param }) => [200, { commit: { sha: repo.tipOf(param) } }],
  'PUT /pulls/{pull_number}/merge': ({ repo, pull, body }) => {
    const latest = pull.reviews.findLast(({ user }: Json) => user.login === 'maintainer');
    if (pull.state !== 'open') return [405, { message: 'Pull Request is not mergeable' }];
    if (body.sha !== pull.sha) {
      return [409, { message: 'Head branch was modified. Review and try the merge again.' }];
    }
    if (repo.needsApproval && latest?.state !== 'APPROVED') {
      const message = 'At least 1 approving review is required by reviewers with write access.';
      return [405, { message }];
    }
    if (repo.hasMergeQueue)
      return [405, { message: 'Changes must be made through the merge queue' }];
    const sha = repo.merge(
      pull,
      body.merge_method,
      `${body.commit_title}\n\n${body.commit_message}`,
    );
    return [200, { sha, merged: true }];
  },
  'PUT /pulls/{pull_number}/merge-async': ({ pull }) => {
    pull.queued = true;
    return [
      200,
      { status: 'enqueued', details: { message: 'Pull request is in the merge queue.' } },
    ];
  },
};
