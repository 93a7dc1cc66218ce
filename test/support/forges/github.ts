// A stand-in for GitHub Enterprise Server on loopback. Git is real. Each API request and reply is
// checked against GitHub's description, but for the refusals that any route can give (401, 403, 404).
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { cleanEnv } from '../processes.ts';
import { type TestForge, type User, USERS } from './forge.ts';
import { startFront } from './front.ts';
import { type Json, loadDescription } from './github-description.ts';
import { GitHubRepo } from './github-repo.ts';
import { ROUTES } from './github-routes.ts';

/** Small, so that a handful of comments is already paged. */
const PAGE = 5;

export type TestGitHub = TestForge & { behind(url: string): GitHubRepo };

export async function startGitHub(): Promise<TestGitHub> {
  const dir = await mkdtemp(join(tmpdir(), 'debrief-github-'));
  const operation = loadDescription();
  const tokens = Object.fromEntries(USERS.map((user) => [user, `made-up-${randomUUID()}`]));
  const repos = new Map<string, GitHubRepo>();
  const violations: string[] = [];

  function userOf({ headers }: IncomingMessage): User | undefined {
    const [scheme, value = ''] = headers.authorization?.split(' ') ?? [];
    const token = scheme === 'Basic' ? atob(value).split(':')[1] : value;
    return USERS.find((user) => tokens[user] === token);
  }

  function serveApi(req: IncomingMessage, res: ServerResponse, url: URL, bytes: Buffer) {
    const send = (status: number, reply: Json) =>
      res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
    const [, name = '', rest] =
      /^\/api\/v3\/repos\/maintainer\/([^/]+)(.*)/.exec(url.pathname) ?? [];
    const [user, repo] = [userOf(req), repos.get(name)];
    if (!user) return send(401, { message: 'Bad credentials' });
    if (!repo) return send(404, { message: 'Not Found' });
    if (
      (user === 'stranger' && req.method !== 'GET') ||
      (repo.hidesCheckRuns && rest?.endsWith('/check-runs'))
    ) {
      return send(403, { message: 'Resource not accessible by personal access token' });
    }

    const matching = (route: string) =>
      new RegExp(`^${route.replace(/\{\w+\}/, '([^/]+)')}$`).exec(`${req.method} ${rest}`);
    const route = Object.keys(ROUTES).find(matching);
    if (!route) throw new Error(`The stand-in has no ${req.method} ${rest}`);
    const described = operation(route.replace(' ', ' /repos/{owner}/{repo}'));
    const [query, body] = [url.searchParams, bytes.length ? JSON.parse(String(bytes)) : undefined];
    described.checkRequest(query, body);

    function page(items: Json[]) {
      const number = Number(query.get('page') ?? 1);
      query.set('page', `${number + 1}`);
      if (items.length > number * PAGE) res.setHeader('link', `<${url.href}>; rel="next"`);
      return items.slice((number - 1) * PAGE, number * PAGE);
    }
    const param = decodeURIComponent(matching(route)![1] ?? '');
    const pull = repo.pulls[Number(param) - 1];
    const [status, value] = ROUTES[route]!({ repo, user, param, pull, query, body, page });
    const etag = `"${createHash('sha1').update(JSON.stringify(value)).digest('hex')}"`;
    if (req.headers['if-none-match'] === etag) return res.writeHead(304).end();
    res.setHeader('etag', etag);
    return send(status, described.reply(status, value));
  }

  /** Every repository is private. */
  async function serveGit(req: IncomingMessage, res: ServerResponse, url: URL, input: Buffer) {
    const user = userOf(req);
    if (!user) return res.writeHead(401, { 'www-authenticate': 'Basic realm="GitHub"' }).end();
    const pushing = url.href.endsWith('git-receive-pack');
    if (pushing && user === 'stranger') return res.writeHead(403).end();
    const env = cleanEnv(dir, {
      GIT_PROJECT_ROOT: dir,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: user,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: req.method,
      CONTENT_TYPE: req.headers['content-type'],
      HTTP_CONTENT_ENCODING: req.headers['content-encoding'],
      HTTP_GIT_PROTOCOL: req.headers['git-protocol'] as string | undefined,
    });
    const options = {
      env,
      extendEnv: false,
      encoding: 'buffer',
      stripFinalNewline: false,
    } as const;
    const reply = Buffer.from((await execa('git', ['http-backend'], { ...options, input })).stdout);
    if (pushing) repos.get(/([^/]+)\.git/.exec(url.pathname)![1]!)?.followBranches();
    const end = reply.indexOf('\r\n\r\n');
    const headers = String(reply.subarray(0, end)).split('\r\n');
    return res
      .writeHead(
        200,
        headers.flatMap((line) => line.split(': ')),
      )
      .end(reply.subarray(end + 4));
  }

  const server = createServer((req, res) => {
    const url = new URL(req.url!, front.url);
    const serve = url.pathname.startsWith('/api/') ? serveApi : serveGit;
    buffer(req)
      .then((bytes) => serve(req, res, url, bytes))
      .catch((error: Error) => {
        if (serve === serveApi) violations.push(error.message);
        res.writeHead(500).end();
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const front = await startFront((server.address() as AddressInfo).port);

  return {
    name: 'github',
    front,
    tokens: tokens as TestForge['tokens'],
    async createRepo(files) {
      const name = `repo-${repos.size + 1}`;
      repos.set(name, new GitHubRepo(dir, name, front.url, files));
      return repos.get(name)!.forTests();
    },
    behind: (url) => [...repos.values()].find((repo) => url === `${repo.url}.git`)!,
    /** Throws if any request or reply broke the description. */
    async stop() {
      await front.stop();
      server.closeAllConnections();
      server.close();
      await rm(dir, { recursive: true, force: true, maxRetries: 10 });
      if (violations.length > 0) throw new Error([...new Set(violations)].join('\n'));
    },
  };
}
