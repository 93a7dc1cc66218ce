// A real Gitea on loopback, offline, with its data in SQLite.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { commitFiles, createRepo, git } from '../git.ts';
import { cleanEnv, freePort, launch } from '../processes.ts';
import { until } from '../wait.ts';
import { findGitea } from './find-gitea.ts';
import { type TestForge, type TestRepo, type User, USERS } from './forge.ts';
import { startFront } from './front.ts';

/** A small page, so that a handful of reviews or statuses is already paged. */
const settings = (port: number, publicUrl: string) => `
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${publicUrl}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 5
[log]
LEVEL = Warn
[cron.update_checker]
ENABLED = false
`;

export async function startGitea(): Promise<TestForge> {
  const program = await findGitea();
  const dir = await mkdtemp(join(tmpdir(), 'debrief-gitea-'));
  const port = await freePort();
  const front = await startFront(port);
  await mkdir(join(dir, 'custom/conf'), { recursive: true });
  await writeFile(join(dir, 'custom/conf/app.ini'), settings(port, front.url));
  const env = cleanEnv(dir, { GITEA_WORK_DIR: dir, USER: userInfo().username });
  const cli = (...args: string[]) => execa(program, args, { env, extendEnv: false, cwd: dir });

  await cli('migrate');
  const tokens = {} as TestForge['tokens'];
  for (const user of USERS) {
    const scopes = user === 'bot' ? 'write:repository,write:issue' : 'all';
    const { stdout } = await cli(
      ...`admin user create --username ${user} --email ${user}@example.com`.split(' '),
      ...'--random-password --must-change-password=false --access-token'.split(' '),
      `--access-token-scopes=${scopes}`,
    );
    tokens[user] = /[0-9a-f]{40}/.exec(stdout)![0];
  }
  const server = launch([program, 'web'], env, dir);

  async function call(user: User, route: string, body?: object) {
    const [method, path] = route.split(' ');
    const reply = await fetch(`http://127.0.0.1:${port}/api/v1${path}`, {
      method,
      headers: { authorization: `token ${tokens[user]}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${route}: ${reply.status} ${text}`);
    return text && JSON.parse(text);
  }
  await until('Gitea', () => call('bot', 'GET /version'));

  let repos = 0;
  async function create(files?: Record<string, string>): Promise<TestRepo> {
    const name = `repo-${++repos}`;
    const at = `/repos/maintainer/${name}`;
    await call('maintainer', 'POST /user/repos', { name, default_branch: 'main' });
    await call('maintainer', `PUT ${at}/collaborators/bot`, { permission: 'write' });
    const remote = `http://x:${tokens.maintainer}@127.0.0.1:${port}/maintainer/${name}.git`;
    const clone = createRepo(dir, files);
    async function push(branch: string) {
      git(clone, 'push', '--quiet', remote, `HEAD:refs/heads/${branch}`);
      await until('Gitea to see the push', () =>
        call('maintainer', `GET ${at}/branches/${branch}`),
      );
      return git(clone, 'rev-parse', 'HEAD');
    }
    await push('main');

    return {
      spec: { url: `${front.url}/maintainer/${name}.git`, forge: 'gitea', pull_request: true },
      bare: join(dir, `data/gitea-repositories/maintainer/${name}.git`),
      push(branch, changed) {
        git(clone, 'fetch', '--quiet', remote, branch);
        git(clone, 'reset', '--quiet', '--hard', 'FETCH_HEAD');
        commitFiles(clone, changed);
        return push(branch);
      },
      protect: () =>
        call('maintainer', `POST ${at}/branch_protections`, {
          rule_name: 'main',
          required_approvals: 1,
          block_on_rejected_reviews: true,
        }),
      async pulls() {
        const pulls = await call('maintainer', `GET ${at}/pulls?state=all&sort=oldest`);
        return pulls.map(({ number, title, body, state, merged, head }: Record<string, never>) => ({
          number,
          title,
          body,
          state: merged ? 'merged' : state,
          branch: head?.['ref'],
        }));
      },
      async comments(number) {
        const comments = await call('maintainer', `GET ${at}/issues/${number}/comments`);
        return comments.map(({ user, body }: { user: { login: string }; body: string }) => ({
          author: user.login,
          body,
        }));
      },
      comment: (user, number, body) => call(user, `POST ${at}/issues/${number}/comments`, { body }),
      review: (user, number, event, body, lines = []) =>
        call(user, `POST ${at}/pulls/${number}/reviews`, {
          event: event === 'APPROVE' ? 'APPROVED' : event,
          body,
          comments: lines.map(({ line, ...comment }) => ({ ...comment, new_position: line })),
        }),
      report: (sha, context, state, description) =>
        call('maintainer', `POST ${at}/statuses/${sha}`, { context, state, description }),
      close: (number) => call('maintainer', `PATCH ${at}/pulls/${number}`, { state: 'closed' }),
      async squash(number) {
        // Gitea says "try again later" until it has worked out whether the branch merges.
        const merge = () =>
          call('maintainer', `POST ${at}/pulls/${number}/merge`, { Do: 'squash' });
        await until('the squash', () => merge().then(() => true));
      },
    };
  }

  return {
    name: 'gitea',
    front,
    tokens,
    createRepo: create,
    async stop() {
      await Promise.all([front.stop(), server.end('SIGKILL')]);
      await rm(dir, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
