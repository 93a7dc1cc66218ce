// What `run` takes from the git checkout that it is started in, and what it says about that.
import type { CreateTask } from '@debrief/shared/client';
import { withoutCredentials } from '@debrief/shared/task';
import { type Checkout, located } from '../batch/plan.ts';
import { gitIn } from '../git.ts';
import { note } from '../terminal.ts';

type Repo = NonNullable<CreateTask['repo']>;

export async function findCheckout(): Promise<Checkout | undefined> {
  const git = gitIn(process.cwd());
  const url = await git.tryRun('rev-parse', '--show-toplevel');
  if (!url) return undefined;
  const [ref, branch, prefix] = await Promise.all([
    git.tryRun('rev-parse', '--verify', '--quiet', 'HEAD'),
    git.tryRun('branch', '--show-current'),
    git.tryRun('rev-parse', '--show-prefix'),
  ]);
  return {
    url,
    ref,
    branch: branch || undefined,
    subfolder: prefix?.replace(/\/$/, '') || undefined,
  };
}

/**
 * Points the tasks that start from this checkout at its upstream, if the runners are elsewhere and
 * the upstream has HEAD. Warns of whatever else could surprise.
 */
export async function adjustToCheckout(
  checkout: Checkout,
  requests: CreateTask[],
  { runnersAreHere }: { runnersAreHere: boolean },
): Promise<void> {
  const { url, ref, subfolder } = checkout;
  const repos = requests.flatMap(({ repo }) => (repo?.url === url ? [repo] : []));
  const atTheTop = (request: CreateTask): boolean =>
    (request.repo?.url === url || (request.project !== undefined && !request.repo?.url)) &&
    !request.repo?.dir;
  if (subfolder && requests.some(atTheTop)) {
    note(
      `The task works from the top of the repository, not from ${subfolder}. To start there, pass --dir.`,
    );
  }

  const fromHead = repos.filter((repo) => repo.ref === ref);
  if (
    fromHead.length > 0 &&
    (await gitIn(url).tryRun('--no-optional-locks', 'status', '--porcelain'))
  ) {
    const start = ref ? `commit ${ref.slice(0, 7)}` : 'an empty repository';
    note(`Warning: the agent starts from ${start}, without your uncommitted changes.`);
  }
  if (fromHead.length > 0 && !runnersAreHere) await useUpstream(checkout, fromHead);
  if (repos.some((repo) => repo.push && repo.url === url)) {
    note(
      `The branch will be pushed only to this checkout, ${url}. To push it to a server, pass --repo URL.`,
    );
  }
}

async function useUpstream({ url, branch }: Checkout, repos: Repo[]): Promise<void> {
  const git = gitIn(url);
  const remote = (branch && (await git.tryRun('config', `branch.${branch}.remote`))) || 'origin';
  const address = await git.tryRun('remote', 'get-url', '--', remote);
  const refs = ['for-each-ref', '--format=%(refname)', `refs/remotes/${remote}`];
  if (!address || !(await git.tryRun(...refs, '--contains=HEAD'))) {
    note(`Warning: the runners must be able to read ${url}. If they cannot, pass --repo URL.`);
    return;
  }

  // A token in the address is this user's own, and is not handed to the server unasked.
  const upstream = withoutCredentials(located(address, url));
  const tracked =
    (await git.tryRun('config', `branch.${branch}.merge`))?.replace('refs/heads/', '') ?? branch;
  const isThere = (await git.run(...refs))
    .split('\n')
    .includes(`refs/remotes/${remote}/${tracked}`);
  for (const repo of repos) {
    repo.url = upstream;
    if (repo.target === branch)
      repo.target = isThere && tracked !== repo.branch ? tracked : undefined;
  }
  note(`The server is on another machine, so the task starts from ${upstream}.`);
}
