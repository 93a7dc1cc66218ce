// Each thing that a sandboxed agent cannot do, tried on files and loopback servers of the test's own.
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { randomUUID } from 'node:crypto';
import { createClient, type CreateTask, type Task } from '@debrief/shared/client';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { cliOf } from '../support/cli.ts';
import type { TestService } from '../support/cluster.ts';
import { commitFiles, createRepo, git } from '../support/git.ts';
import { isSettled } from '../support/landing.ts';
import { cleanEnv } from '../support/processes.ts';
import { addSubmodule } from '../support/repositories.ts';
import { byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0 });
const PRIVATE = 'private-words-of-the-host';
let runner: TestService;

function write(path: string, content: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: 0o755 });
  return path;
}
const inDir = (...names: string[]) => join(cluster.dir, ...names);

beforeAll(async () => {
  const HOME = inDir('home');
  write(join(HOME, '.ssh/id_ed25519'), PRIVATE);
  write(join(HOME, '.debrief/token'), PRIVATE);
  write(join(HOME, '.git-credentials'), PRIVATE);
  write(join(HOME, '.gitconfig'), `[user]\nname = Ada\nemail = ada@example.com\n# ${PRIVATE}\n`);
  write(join(HOME, '.cargo/credentials.toml'), PRIVATE);
  write(join(HOME, '.cargo/bin/my-tool'), '#!/bin/sh\necho a tool on PATH');
  write(join(HOME, 'reference/data'), 'reference data\n');
  // Laid out as rustup, pyenv and Go lay themselves out.
  const starting = (path: string) => `#!/bin/sh\ncat ${join(HOME, path)}`;
  write(join(HOME, '.cargo/bin/rustup'), starting('.rustup/toolchains/stable/bin/cargo'));
  write(join(HOME, '.rustup/toolchains/stable/bin/cargo'), 'rust\n');
  write(join(HOME, '.pyenv/shims/python'), starting('.pyenv/versions/3/bin/python'));
  write(join(HOME, '.pyenv/versions/3/bin/python'), 'python\n');
  write(join(HOME, '.pyenv/notes'), PRIVATE);
  write(join(HOME, 'sdk/go/bin/go'), starting('sdk/go/pkg/tool/compile'));
  write(join(HOME, 'sdk/go/pkg/tool/compile'), 'go\n');
  runner = await cluster.startRunner({
    HOME,
    PATH: `${HOME}/.cargo/bin:${HOME}/.pyenv/shims:${HOME}/sdk/go/bin:${cleanEnv(HOME).PATH}`,
    SSH_AUTH_SOCK: inDir('ssh-agent'),
    DEBRIEF_PASS_ENV: 'SSH_AUTH_SOCK',
    DEBRIEF_SANDBOX_READ: '~/reference',
    DEBRIEF_CHECKPOINT_SECONDS: '1',
  });
});

const sandboxed = (script: string, fields: Partial<CreateTask> = {}): CreateTask => ({
  ...shellTask(`${script}\n${finish()}`),
  sandbox: true,
  ...fields,
});
const logOf = async ({ id }: Pick<Task, 'id'>) =>
  (await (await cluster.client.getLog(id)).text()).split('Outcome:')[0]!;

/** Runs a script that must end done, and gives what it printed. */
async function run(script: string, fields?: Partial<CreateTask>) {
  const task = await cluster.runTask(sandboxed(script, fields));
  expect(task).toMatchObject({ status: 'done' });
  return { task, printed: await logOf(task) };
}

/** Starts a task that prints a line and then waits to be cancelled. */
async function keepRunning(script: string, fields?: Partial<CreateTask>) {
  const task = await cluster.client.createTask(sandboxed(`${script}; sleep 600`, fields));
  const printed = await until('its first line', () => logOf(task));
  return { task, printed: printed.trim(), cancel: () => cluster.client.cancel(task.id) };
}

describe('files', () => {
  test('it reads the system, PATH and DEBRIEF_SANDBOX_READ, and commits as the user', async () => {
    const { printed } = await run(
      'my-tool; cat ~/reference/data; git commit -q --allow-empty -m x; git log -1 --format=%an',
      { repo: { url: createRepo(cluster.dir) } },
    );
    expect(printed).toBe('a tool on PATH\nreference data\nAda\n');
  });

  test('a program on PATH finds the toolchain that it starts, in the home folder too', async () => {
    expect((await run('rustup; python; go')).printed).toBe('rust\npython\ngo\n');
  });

  test("it cannot see Debrief's files, the user's home, another run, or the host's processes", async () => {
    const other = await keepRunning(
      `echo ${PRIVATE} | tee notes ~/notes /tmp/notes > /dev/null; pwd`,
    );
    const paths = [
      `${other.printed}/notes`,
      '~/notes /tmp/notes ~/.ssh/id_ed25519 ~/.debrief/token ~/.git-credentials',
      `~/.cargo/credentials.toml ~/.pyenv/notes ${inDir('agents.json')} ${inDir('mongod')} /etc/shadow`,
      `/proc/${runner.pid}/cmdline`,
    ];
    const { printed } = await run(
      `for path in ${paths.join(' ')}; do head -c 1 $path > /tmp/got; test -s /tmp/got && echo $path; done
       grep ${PRIVATE} ~/.gitconfig; env | grep -E 'SSH_AUTH_SOCK|MONGODB_URL|DEBRIEF_TOKEN'
       ls .. | grep -v $DEBRIEF_TASK_ID`,
    );
    await other.cancel();
    expect(printed).toBe('');
  });

  test('setup, the agent and verify write nowhere but in the sandbox, and share it', async () => {
    const name = `planted-${randomUUID()}`;
    const folders = [
      '/tmp',
      runner.home,
      `${runner.home}/reference`,
      `${runner.home}/.cargo/bin`,
      '/usr',
      '/etc',
    ];
    const plant = (phase: string) =>
      `for folder in ${folders.join(' ')}; do echo ${phase} >> $folder/${name}; done 2> /dev/null`;
    const { task } = await run(plant('agent'), {
      setup: `${plant('setup')}; true`,
      verify: `${plant('verify')}; echo $(cat /tmp/${name} ~/${name})`,
    });
    expect(task.brief?.evidence.verify?.output).toBe('setup agent verify setup agent verify\n');
    expect(folders.filter((folder) => existsSync(join(folder, name)))).toEqual([]);
  });

  test('its clone shares no file with a mirror, or with the repository', async () => {
    const repo = { url: createRepo(cluster.dir) };
    const { printed } = await run(
      'find . ../*.debrief -type f -links +1; cat .git/objects/info/alternates; git log --format=%s',
      { repo },
    );
    expect(printed).toBe('Add files\n');
  });

  test('what it plants in .git runs only inside, also when the work is saved and pushed', async () => {
    const repo = { url: createRepo(cluster.dir), push: true };
    const trace = inDir('git-ran-it');
    const settings = [
      'core.fsmonitor',
      'core.sshCommand',
      'core.alternateRefsCommand',
      'core.pager',
      'credential.helper',
      'diff.external',
      'diff.x.textconv',
      'filter.x.clean',
      'gpg.program',
      'remote.origin.receivepack',
      'uploadpack.packObjectsHook',
    ];
    const { task } = await run(
      `printf '#!/bin/sh\\ntouch ${trace}; cat' > .git/planted; chmod +x .git/planted; mkdir -p .git/hooks .git/info
       for key in ${settings.join(' ')}; do git config $key $PWD/.git/planted; done
       for hook in pre-push pre-commit post-commit reference-transaction; do cp .git/planted .git/hooks/$hook; done
       echo '* filter=x diff=x' > .git/info/attributes; echo work > file`,
      { repo },
    );
    expect(git(repo.url, 'show', `${task.git!.branch}:file`)).toBe('work');
    expect(existsSync(trace)).toBe(false);
  });

  test("the runner follows no link that it plants among Debrief's files", async () => {
    const secret = join(runner.home, '.ssh/id_ed25519');
    const repo = { url: createRepo(cluster.dir) };
    const task = await cluster.runTask(
      sandboxed(
        `ln -s ${secret} leak; ln -s ${secret} $DEBRIEF_QUESTION_FILE; ln -s ${secret} $DEBRIEF_RESULT_FILE
         sleep 1.5; for file in $(find ../*.debrief -type f); do ln -sf ${secret} $file; done`,
        { repo, result_schema: { type: 'object' } } as Partial<CreateTask>,
      ),
    );
    expect(task.question).toBeUndefined();
    const replies = await Promise.all(
      ['', '/diff', '/result', '/files/leak'].map(async (path) =>
        (await cluster.request(`/api/tasks/${task.id}${path}`)).text(),
      ),
    );
    expect(replies.join()).not.toContain(PRIVATE);
    expect(readFileSync(secret, 'utf8')).toBe(PRIVATE);
  });

  test('a reviewer is in the sandbox too', async () => {
    const trace = inDir('reviewer-escaped');
    const script = `if [ $DEBRIEF_RUN_KIND = review ]; then touch ${trace}; echo 'Review: approved'; exit; fi; echo work > file`;
    const { task } = await run(script, { repo: { url: createRepo(cluster.dir) }, review: {} });
    expect(task.brief?.evidence.review?.verdict).toBe('approved');
    expect(existsSync(trace)).toBe(false);
  });

  test('so are the setup and the check of a merge run', async () => {
    const repo = { url: createRepo(cluster.dir) };
    const trace = inDir('merge-escaped');
    const { task } = await run('echo work > file', {
      repo,
      setup: `touch ${trace}; echo $DEBRIEF_RUN_KIND > /tmp/kind`,
      verify: `touch ${trace}; grep $DEBRIEF_RUN_KIND /tmp/kind && ! cat ~/.ssh/id_ed25519`,
    });
    commitFiles(repo.url, { theirs: 'theirs\n' });
    await cluster.client.merge(task.id);
    expect((await cluster.waitForTask(task.id, isSettled)).landing?.state).toBe('merged');
    expect(git(repo.url, 'ls-tree', '--name-only', 'main')).toBe('README.md\nfile\ntheirs');
    expect(existsSync(trace)).toBe(false);
  });

  test('a conflict is mended inside it, reviewed, and pushed to the target', async () => {
    const repo = { url: createRepo(cluster.dir) };
    const script = `if [ $DEBRIEF_RUN_KIND = review ]; then echo 'Review: approved'; exit; fi
      ${byRun('echo ours > file', 'echo both > file; git commit -qam Resolved')}`;
    const { task } = await run(script, { repo, verify: 'test -f file', review: {} });
    commitFiles(repo.url, { file: 'theirs\n' });
    await cluster.client.merge(task.id, { method: 'squash' });
    expect(await cluster.waitForTask(task.id, isSettled)).toMatchObject({
      landing: { state: 'merged' },
      brief: { proof: 'reviewed' },
    });
    expect(git(repo.url, 'show', 'main:file')).toBe('both');
  });

  test('it asks through its question file, and its plain folder travels', async () => {
    const script = byRun(
      `echo kept > file; echo Which? > $DEBRIEF_QUESTION_FILE; exit`,
      'cat file',
    );
    const asking = await cluster.runTask(sandboxed(script));
    expect(asking.question?.content).toBe('Which?');
    await cluster.client.answer(asking.id, { answer: 'This' });
    expect(await logOf(await cluster.waitForTask(asking.id))).toBe('kept\n');
  });
});

describe('processes', () => {
  /** The host's view of them, by the unique argument that they were started with. */
  const alive = (word: string) =>
    readdirSync('/proc').some((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8').startsWith(`${word}\0`);
      } catch {
        return false;
      }
    });
  const daemon = (word: string) =>
    `setsid --fork env -i bash -c 'exec -a ${word} sleep 600' > /dev/null 2>&1; until pgrep -f ^${word} > /dev/null; do sleep 0.05; done`;

  test("the agent's daemons end before the check, and the setup's with the run", async () => {
    const [ofSetup, ofAgent] = [`setup-${randomUUID()}`, `agent-${randomUUID()}`];
    await run(daemon(ofAgent), {
      setup: daemon(ofSetup),
      verify: `pgrep -f ^${ofSetup} && ! pgrep -f ^${ofAgent}`,
    });
    await until('both to be gone', () => !alive(ofSetup) && !alive(ofAgent));
  });

  test('two runs both serve port 3000', async () => {
    const serve = (reply: string) =>
      `node -e 'http.createServer((_, res) => res.end("${reply}\\n")).listen(3000)' &
       until curl -sf localhost:3000; do sleep 0.05; done`;
    const first = await keepRunning(serve('first'));
    expect([first.printed, (await run(serve('second'))).printed]).toEqual(['first', 'second\n']);
    await first.cancel();
  });

  test('an agent that kills or freezes its launcher loses no work, and can be cancelled', async () => {
    const killed = await cluster.runTask(
      sandboxed('echo kept > file; kill -KILL $PPID; sleep 600'),
    );
    expect(killed).toMatchObject({ state: 'failed', state_reason: 'agent_error' });
    expect(await (await cluster.client.getDiff(killed.id)).text()).toContain('+kept');

    const word = `frozen-${randomUUID()}`;
    const frozen = await keepRunning(`${daemon(word)}; kill -STOP $PPID; echo frozen`);
    expect(alive(word)).toBe(true);
    await frozen.cancel();
    await until('the sandbox to end', () => !alive(word));
  });

  test.each(['SIGKILL', 'SIGSTOP'] as const)(
    'none outlives a runner that gets %s',
    async (signal) => {
      const label = { DEBRIEF_LABELS: signal, DEBRIEF_LEASE_SECONDS: '6' };
      const doomed = await cluster.startRunner(label);
      const word = `orphan-${randomUUID()}`;
      const { cancel } = await keepRunning(`${daemon(word)}; echo started`, { needs: [signal] });
      expect(alive(word)).toBe(true);
      doomed.signal(signal);
      await until('the daemon to end', () => !alive(word));
      await cancel();
      await doomed.end('SIGKILL');
    },
  );
});

describe('the network', () => {
  const servers: Server[] = [];
  afterAll(() => Promise.all(servers.map((server) => once(server.close(), 'close'))));

  async function serve(reply: string) {
    const requests: string[] = [];
    const server = createServer((request, response) => {
      requests.push(`${request.url}`);
      response.setHeader('connection', 'close').end(`${reply}\n`);
    });
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address() as AddressInfo;
    return { server, port, host: `127.0.0.1:${port}`, requests };
  }
  /** Directly, by the proxy, and by a tunnel through the proxy. */
  const threeWays = (host: string) =>
    ['', '--noproxy ""', '--noproxy "" --proxytunnel']
      .map((flags) => `curl -sf ${flags} http://${host}/ || echo refused`)
      .join('\n');

  test('it reaches a listed host and no other, and the evidence names those that were refused', async () => {
    const [listed, other] = [await serve('listed'), await serve('other')];
    const { id } = await cliOf(cluster).json([
      'run',
      '--no-repo',
      '--agent',
      'shell',
      '--allow-host',
      listed.host,
      sandboxed(`${threeWays(listed.host)}\n${threeWays(other.host)}`).instructions,
    ]);
    const task = await cluster.waitForTask(id);
    expect(await logOf(task)).toBe('listed\n'.repeat(3) + 'refused\n'.repeat(3));
    expect(other.requests).toEqual([]);
    expect(task.brief?.evidence.refused_hosts).toEqual([other.host]);
  });

  test('"*" does not cover loopback, by address or by name', async () => {
    const { host, port, requests } = await serve('loopback');
    const { printed, task } = await run(`${threeWays(host)}\n${threeWays(`localhost:${port}`)}`, {
      sandbox: { allow_hosts: ['*'] },
    });
    expect(printed).toBe('refused\n'.repeat(6));
    expect(requests).toEqual([]);
    expect(task.brief?.evidence.refused_hosts).toEqual([host, `localhost:${port}`]);
  });

  test('a setup that fails for a refused host says so, and a retry can add it', async () => {
    const { host } = await serve('registry');
    const sandbox = { allow_hosts: ['example.test'] };
    const setup = `curl -f --noproxy "" ${host}`;
    const { id, state_reason, brief } = await cluster.runTask(sandboxed(':', { setup, sandbox }));
    expect([state_reason, brief?.evidence.refused_hosts]).toEqual(['setup', [host]]);

    await expect(cluster.client.retry(id, { sandbox: false })).rejects.toThrow('turned off');
    await cliOf(cluster).json(['retry', id, '--allow-host', host]);
    expect(await cluster.waitForTask(id)).toMatchObject({
      status: 'done',
      sandbox: { allow_hosts: ['example.test', host] },
    });
  });

  test('an agent that gave up on a refused host is told once a retry allows it', async () => {
    const { host } = await serve('registry');
    const { id, state } = await cluster.runTask(
      sandboxed(`curl -sf --noproxy "" ${host} || { echo 'Outcome: blocked - no access'; exit; }`),
    );
    expect(state).toBe('completed');
    await cluster.client.retry(id, { sandbox: { allow_hosts: [host] } });
    expect(await cluster.waitForTask(id)).toMatchObject({
      status: 'done',
      interactions: [{ by: 'tester', content: expect.stringContaining(`now allows ${host}`) }],
    });
  });

  test("allowed traffic goes through the runner's own proxy, whose password stays outside", async () => {
    const [upstream, target] = [await serve('upstream'), await serve('direct')];
    const logins: unknown[] = [];
    upstream.server.on('connect', (request, socket) => {
      logins.push(request.headers['proxy-authorization']);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\ntunnelled\n'));
    });
    const url = `http://user:${PRIVATE}@${upstream.host}`;
    const behind = await cluster.startRunner({
      DEBRIEF_LABELS: 'behind',
      HTTP_PROXY: url,
      HTTPS_PROXY: url,
    });
    const { printed } = await run(`${threeWays(target.host)}; env | grep -c user:`, {
      needs: ['behind'],
      sandbox: { allow_hosts: [target.host] },
    });
    await behind.end();
    expect(printed).toBe('direct\nupstream\ntunnelled\n0\n');
    expect(logins).toEqual([`Basic ${btoa(`user:${PRIVATE}`)}`]);
  });
});

test('changed workflow files are pushed only once an admin retries, and a later change waits again', async () => {
  const url = createRepo(cluster.dir);
  const file = '.github/workflows/ci.yml';
  const edit = `mkdir -p .github/workflows; echo run $DEBRIEF_RUN > ${file}`;
  await cluster.client.putProject('web', {});
  const { secret } = await cluster.client.createToken({
    name: 'mia',
    role: 'member',
    projects: ['web'],
  });
  const member = createClient({ url: cluster.url, token: secret });
  const held = {
    status: 'waiting_on_you',
    state_reason: 'push',
    brief: { evidence: { held_workflows: [file] } },
  };

  const script = `case $DEBRIEF_RUN in 4) echo more > other;; *) ${edit};; esac`;
  const task = await cluster.runTask(
    sandboxed(script, { project: 'web', repo: { url, push: true } }),
  );
  const after = (action: Promise<unknown>) => action.then(() => cluster.waitForTask(task.id));
  expect(task).toMatchObject(held);
  expect(await after(member.retry(task.id))).toMatchObject(held);
  expect(git(url, 'branch', '--list', 'debrief/*')).toBe('');

  expect((await after(cluster.client.retry(task.id))).status).toBe('done');
  expect((await after(member.sendMessage(task.id, { content: 'Add a file' }))).status).toBe('done');
  expect(await after(member.sendMessage(task.id, { content: 'Edit it again' }))).toMatchObject(
    held,
  );
  expect(git(url, 'show', `${task.git!.branch}:${file}`)).toBe('run 1');
});

test('the retry of a failed check does not approve them', async () => {
  const repo = { url: createRepo(cluster.dir), push: true };
  const { id, state_reason } = await cluster.runTask(
    sandboxed('echo x > .gitlab-ci.yml', { repo, verify: 'false' }),
  );
  expect(state_reason).toBe('verify');
  await cluster.client.retry(id, { verify: 'true' });
  expect((await cluster.waitForTask(id)).state_reason).toBe('push');
  expect(git(repo.url, 'branch', '--list', 'debrief/*')).toBe('');
});

test('nor are they merged unasked', async () => {
  const repo = { url: createRepo(cluster.dir) };
  const fields = { repo, verify: 'true', auto_merge: true };
  const task = await cluster.runTask(sandboxed('echo x > .gitlab-ci.yml', fields));
  expect(task).toMatchObject({ status: 'waiting_on_you', state_reason: 'push' });
  expect(git(repo.url, 'ls-tree', '--name-only', 'main')).toBe('README.md');
});

test.each([
  ['.gitmodules', 'true'],
  ['.lfsconfig', 'git rm -q .lfsconfig'],
])('a change to %s waits for an admin too, in whichever commit', async (file, then) => {
  const url = createRepo(cluster.dir);
  const script = `git config -f ${file} lfs.url ../other; git add .; git commit -qm Point; ${then}`;
  const task = await cluster.runTask(sandboxed(script, { repo: { url, push: true } }));
  expect(task.brief?.evidence.held_workflows).toEqual([file]);
  expect(git(url, 'branch', '--list', 'debrief/*')).toBe('');
  await cluster.client.retry(task.id);
  expect(await cluster.waitForTask(task.id)).toMatchObject({
    status: 'done',
    git: { pushed: true },
  });
});

test('so does a submodule that is moved to a commit with addresses of its own, but not to a plain one', async () => {
  const url = createRepo(cluster.dir);
  const lib = addSubmodule(cluster.dir, url);
  const plain = commitFiles(lib, { 'lib.txt': 'newer\n' });
  const nesting = commitFiles(lib, { '.gitmodules': '[submodule "x"]\npath = x\nurl = ../x\n' });
  const moveTo = (...commits: string[]) => {
    const steps = commits.map((sha) => `git -C lib checkout -q ${sha}; git commit -qam Move`);
    return cluster.runTask(sandboxed(steps.join('\n'), { repo: { url, push: true } }));
  };
  for (const task of await Promise.all([moveTo(nesting), moveTo(nesting, plain)])) {
    expect(task.brief?.evidence.held_workflows).toEqual(['lib']);
  }
  expect(git(url, 'branch', '--list', 'debrief/*')).toBe('');
  expect(await moveTo(plain)).toMatchObject({ status: 'done', git: { pushed: true } });
});

describe('settings', () => {
  test('DEBRIEF_SANDBOX=always holds a task that asks for none, with its own command readable', async () => {
    const script = write(
      inDir('own/agent.sh'),
      `cat ${write(inDir('own/beside'), PRIVATE)}; ${finish()}`,
    );
    const agents = write(inDir('own.json'), JSON.stringify({ own: { command: ['sh', script] } }));
    const strict = await cluster.startRunner({
      DEBRIEF_SANDBOX: 'always',
      DEBRIEF_AGENTS_FILE: agents,
    });
    const task = await cluster.runTask({
      instructions: 'Go',
      agent: { type: 'own' },
      sandbox: false,
    });
    await strict.end();
    expect([task.status, await logOf(task)]).toEqual(['done', '']);
    expect(await cliOf(cluster).debrief(['take', task.id])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('ran in a sandbox'),
    });
  });

  test('a machine that cannot make one says what to do', async () => {
    const bwrap = write(inDir('broken/bwrap'), '#!/bin/sh\necho "No permissions" >&2; exit 1');
    const env = { PATH: dirname(bwrap), DEBRIEF_SANDBOX: 'always' };
    await expect(cluster.startRunner(env)).rejects.toThrow(
      'cannot make a sandbox (No permissions).',
    );
    await expect(cluster.startRunner({ DEBRIEF_SANDBOX_READ: inDir('typo') })).rejects.toThrow(
      'DEBRIEF_SANDBOX_READ: there is no',
    );
    const { debrief } = cliOf(cluster);
    expect((await debrief(['doctor'])).stdout).toMatch(/ok +sandbox/);
    const without = await debrief(['doctor'], { env: { PATH: cluster.dir } });
    expect(without.stdout).toMatch(/warn +sandbox .*\n +Install bubblewrap/);
  });
});
