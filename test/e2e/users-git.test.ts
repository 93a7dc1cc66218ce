// What the user's own git can do, a runner can: its config, its credentials and its permissions.
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { logOf, runsOf } from '../support/artifacts.ts';
import { commitFiles, createRepo, git } from '../support/git.ts';
import { cleanEnv, DEBRIEF, launch, type TestProcess } from '../support/processes.ts';
import { cloneOf, commit, shell, tasksOn, unsavedIn } from '../support/repositories.ts';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0 });
const { run, answer, retry } = tasksOn(cluster);

/** A PATH whose git first runs `script`. */
function wrappedGit(script: string): string {
  const bin = mkdtempSync(join(cluster.dir, 'bin-'));
  writeFileSync(join(bin, 'git'), `#!/bin/sh\n${script}\nexec /usr/bin/git "$@"\n`, {
    mode: 0o755,
  });
  return `${bin}:${cleanEnv('').PATH}`;
}

describe("with the user's own settings", () => {
  let home: string;
  let started: TestProcess[];
  let password = 'first-password';
  let served: string;
  const server = createServer((request, response) => {
    const file = join(served, '.git', new URL(request.url!, 'http://localhost').pathname);
    if (request.headers.authorization !== `Basic ${btoa(`bot:${password}`)}`) {
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    } else if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  const address = (userInfo: string) =>
    `http://${userInfo}@127.0.0.1:${(server.address() as AddressInfo).port}/`;

  beforeAll(async () => {
    served = createRepo(cluster.dir);
    git(served, 'update-server-info');
    await once(server.listen(0, '127.0.0.1'), 'listening');
    home = mkdtempSync(join(cluster.dir, 'home-'));
    const socket = join(home, 'agent');
    const agent = launch(['ssh-agent', '-D', '-a', socket], cleanEnv(home));
    await until('ssh-agent', async () => existsSync(socket));
    shell(
      home,
      `ssh-keygen -q -t ed25519 -N '' -f key; SSH_AUTH_SOCK=${socket} ssh-add -q key; rm key
      echo "me@example.com $(cat key.pub)" > signers
      printf '#!/bin/sh\\necho $MY_LOGIN\\n' > askpass; chmod +x askpass
      setting() { git config --global "$@"; }
      setting user.name Me; setting user.email me@example.com; setting safe.bareRepository explicit
      setting commit.gpgsign true; setting gpg.format ssh; setting user.signingkey ${home}/key.pub`,
    );
    const runner = await cluster.startRunner({
      HOME: home,
      SSH_AUTH_SOCK: socket,
      GIT_ASKPASS: join(home, 'askpass'),
      MY_LOGIN: password,
      GIT_DEFAULT_HASH: 'sha256',
      DEBRIEF_PASS_ENV: 'GIT_DEFAULT_HASH',
    });
    started = [agent, runner];
  });
  afterAll(async () => {
    server.close();
    await Promise.all(started.map((one) => one.end()));
  });

  test('a commit is signed with the key in ssh-agent, which the agent cannot reach', async () => {
    const url = createRepo(cluster.dir);
    const task = await run(
      { url, push: true },
      `test -z "$SSH_AUTH_SOCK" && touch a && ${finish()}`,
    );
    const signers = `gpg.ssh.allowedSignersFile=${home}/signers`;
    expect(git(url, '-c', signers, 'log', '-1', '--format=%G? %an', task.git!.branch)).toBe('G Me');
  });

  test('a commit that cannot be signed is made, and said to be unsigned', async () => {
    shell(home, `SSH_AUTH_SOCK=${home}/agent ssh-add -qD`);
    const task = await run({ url: createRepo(cluster.dir) }, `touch a; ${finish()}`);
    expect([task.status, task.brief?.evidence.notes]).toEqual([
      'done',
      [expect.stringContaining('could not sign')],
    ]);
  });

  const partialClone = () => {
    const origin = createRepo(cluster.dir);
    commitFiles(origin, { 'README.md': 'Newer\n' });
    git(origin, 'config', 'uploadpack.allowFilter', 'true');
    return cloneOf(cluster.dir, `file://${origin}`, '--filter=blob:none');
  };
  const sha256 = () => {
    const url = mkdtempSync(join(cluster.dir, 'sha256-'));
    git(url, 'init', '--quiet', '--object-format=sha256');
    commitFiles(url, { 'README.md': 'Hello\n' });
    return url;
  };

  test.each([
    ['a checkout made with --filter=blob:none', partialClone],
    ['a SHA-256 repository', sha256],
    ['a plain folder, where SHA-256 is the default', () => undefined],
  ])('%s works across a question', async (_, create) => {
    const url = create();
    const script = byRun(`touch a; ${ask('Go on?')}`, `test -f a && ${finish()}`);
    const task = await answer(await run(url ? { url, push: true } : undefined, script));
    expect([task.status, task.error]).toEqual(['done', undefined]);
  });

  test('GIT_ASKPASS gives the password', async () => {
    expect((await run({ url: address('bot') }, finish())).status).toBe('done');
  });

  test('a token that expires while a question waits can be replaced, and shares its mirror', async () => {
    const script = byRun(`touch a; ${ask('Go on?')}`, `test -f a && ${finish()}`);
    const task = await run({ url: address(`bot:${password}`) }, script, { max_attempts: 1 });
    const runners = join(home, '.debrief/runners');
    const mirrors = () => readdirSync(join(runners, readdirSync(runners)[0]!, 'mirrors'));
    const before = mirrors();
    password = 'second-password';
    expect((await answer(task)).error).toContain('Authentication failed');
    const mended = await retry(task, { repo: { url: address(`bot:${password}`) } });
    expect([mended.status, mirrors()]).toEqual(['done', before]);
    expect(JSON.stringify(mended)).not.toContain('-password');
  });
});

test('as a user who is not root, what cannot be read is named, and the workspace is removed', async () => {
  const home = join(cluster.dir, 'nobody');
  mkdirSync(home);
  const url = createRepo(home);
  const isRoot = process.getuid?.() === 0;
  if (isRoot) shell(home, 'chown -R 65534:65534 .');
  chmodSync(cluster.dir, 0o711);
  const asNobody = isRoot ? ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'] : [];
  const runner = launch(
    [...asNobody, process.execPath, DEBRIEF, 'runner'],
    cleanEnv(home, cluster.settings),
    home,
  );
  try {
    await runner.waitForOutput(/"msg":"ready"/);
    const script = `pwd; ${commit('one')}; mkdir shut cache; touch shut/a cache/b secret; chmod 000 shut secret; chmod 555 cache`;
    const task = await run({ url }, `${script}; ${finish()}`);
    expect(task).toMatchObject({ state_reason: 'unsaved', git: { files_changed: 2 } });
    expect(unsavedIn(task)).toEqual(['shut/', 'secret']);
    const [workspace] = (await logOf(cluster, task.id)).split('\n');
    expect(existsSync(dirname(workspace!))).toBe(true);
    await until('the workspace to go', async () => !existsSync(workspace!));
  } finally {
    await runner.end();
  }
});

test('a git that is too old is named by the run and by doctor', async () => {
  const PATH = wrappedGit('[ "$1" != --version ] || exec echo git version 2.30.2');
  const runner = await cluster.startRunner({ PATH });
  const task = await run({ url: createRepo(cluster.dir) }, finish(), { max_attempts: 1 });
  await runner.end();
  expect(task.error).toContain('need git 2.31 or newer');
  const doctor = launch(
    [process.execPath, DEBRIEF, 'doctor'],
    cleanEnv(runner.home, { ...cluster.settings, PATH }),
  );
  await doctor.exited;
  expect(doctor.output()).toMatch(/fail +git +git version 2.30.2\s+Runners need git 2.31/);
});

test('SIGTERM while a checkpoint is being restored spends no attempt', async () => {
  // The checkpoint is downloaded after the clone. A FIFO in its place holds the download up.
  const held = join(cluster.dir, 'held');
  const hold = `if [ "$1" = config ] && [ "$3" = remote.origin.url ] && rm ${held} 2> /dev/null; then
    mkfifo "$PWD.debrief/restore.bundle"; echo "$PWD.debrief/restore.bundle" > ${held}.path; fi`;
  const runner = await cluster.startRunner({ PATH: wrappedGit(hold) });
  const script = byRun(
    `head -c 3000000 /dev/urandom > work; ${ask('Go on?')}`,
    `test -f work && ${finish()}`,
  );
  const { id } = await cluster.runTask({
    ...shellTask(script),
    repo: { url: createRepo(cluster.dir) },
    max_attempts: 1,
  });
  writeFileSync(held, '');
  await cluster.client.answer(id, { answer: 'Yes' });
  const fifo = await until(
    'the restore',
    async () => existsSync(`${held}.path`) && readFileSync(`${held}.path`, 'utf8').trim(),
  );
  const reader = await open(fifo, 'r');
  const ended = runner.end();
  await runner.waitForOutput(/draining/);
  await reader.readFile();
  await Promise.all([reader.close(), ended]);

  const next = await cluster.startRunner();
  expect((await cluster.waitForTask(id)).status).toBe('done');
  expect((await runsOf(cluster, id))[1]?.reason).toBe('shutdown');
  await next.end();
});
