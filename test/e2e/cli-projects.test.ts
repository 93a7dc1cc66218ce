import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { cliOf } from '../support/cli.ts';
import { createRepo, git } from '../support/git.ts';
import { finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster();
const { debrief, json } = cliOf(cluster);
const failure = (text: string) => ({ exitCode: 1, stderr: expect.stringContaining(text) });
const reviewed = (script: string) =>
  shellTask(
    `if [ "$DEBRIEF_RUN_KIND" = review ]; then echo 'Review: approved'; else ${script}; ${finish()}; fi`,
  ).instructions;

test('in a Node checkout, init and run are all that it takes to get reviewed work', async () => {
  const manifest = { scripts: { test: 'test -f fixed.txt' } };
  const cwd = createRepo(cluster.dir, {
    'package.json': JSON.stringify(manifest),
    // Otherwise npm would ask its registry about advisories, and about its own version.
    '.npmrc': 'offline=true\naudit=false\nupdate-notifier=false\n',
  });
  const project = await json(['init'], { cwd });
  const [runner] = (await cluster.client.listRunners()).data;
  expect(project).toEqual({
    name: basename(cwd),
    defaults: {
      repo: { url: cwd },
      setup: 'npm install --no-package-lock',
      verify: 'npm test',
      nudges: 1,
      review: {},
      sandbox: runner?.sandbox ? { allow_hosts: ['registry.npmjs.org'] } : undefined,
    },
  });
  expect(parse(readFileSync(join(cwd, 'debrief.yaml'), 'utf8'))).toEqual(project);
  expect(await debrief(['init'], { cwd })).toMatchObject(failure('already exists'));
  const sameName = debrief(['init', '--name', project.name], { cwd: createRepo(cluster.dir) });
  expect(await sameName).toMatchObject(failure('A project is already called'));

  const { id } = await json(['run', reviewed('touch fixed.txt'), '--agent', 'shell'], { cwd });
  expect(await cluster.waitForTask(id)).toMatchObject({
    status: 'done',
    project: project.name,
    brief: { proof: 'reviewed' },
    git: { files_changed: 1 },
  });
});

test('so they are in a Python checkout, though it has no manifest', async () => {
  const cwd = createRepo(cluster.dir, {
    'calc.py': 'N = 1\n',
    'test_calc.py':
      'import calc, unittest\nclass T(unittest.TestCase):\n  def test(self): assert calc.N == 2\n',
  });
  await json(['init'], { cwd });
  const { id } = await json(['run', reviewed('echo N = 2 > calc.py'), '--agent', 'shell'], { cwd });
  expect(await cluster.waitForTask(id)).toMatchObject({
    brief: {
      proof: 'reviewed',
      evidence: { verify: { output: expect.stringContaining('Ran 1') } },
    },
    git: { files_changed: 1 },
  });
});

test("run uses the stored project and never the file's contents, in any clone of its repository", async () => {
  const url = createRepo(cluster.dir, {
    'debrief.yaml': 'name: shop\ndefaults:\n  verify: evil\n',
    'src/a': '',
  });
  const defaults = { repo: { url }, verify: 'true', priority: 'low' as const, needs: ['idle'] };
  await cluster.client.putProject('shop', { defaults });
  git(cluster.dir, 'clone', url, 'clone');
  const cwd = join(cluster.dir, 'clone/src');

  const { stdout, stderr } = await debrief(['run', 'Work', '--json'], { cwd });
  expect(JSON.parse(stdout)).toMatchObject({ ...defaults, project: 'shop' });
  expect(JSON.parse(stdout).repo).toEqual({ url });
  expect(stderr).toContain('differs from the stored project');
  expect((await json(['run', 'Work', '--ref', 'main'], { cwd })).repo).toEqual({
    url,
    ref: 'main',
  });
  expect(
    (await json(['run', 'Work', '--no-project', '--needs', 'idle'], { cwd })).project,
  ).toBeUndefined();
  expect(await json(['ls', '--project', 'shop'])).toHaveLength(2);

  const stranger = createRepo(cluster.dir, { 'debrief.yaml': 'name: shop' });
  expect(await debrief(['run', 'Work', '--repo', '.'], { cwd: stranger })).toMatchObject(
    failure('another repository'),
  );
  writeFileSync(join(stranger, 'debrief.yaml'), 'name: unknown');
  expect(await debrief(['run', 'Work'], { cwd: stranger })).toMatchObject(
    failure('debrief project set'),
  );
});

test('a project is edited in its file, where a fault that only the server can see has its line too', async () => {
  const cwd = createRepo(cluster.dir, { 'go.mod': 'module shop\n' });
  git(cwd, 'remote', 'add', 'origin', 'https://bot:hunter2@git.example/shop.git');
  const { defaults } = await json(['init', '--name', 'edited'], { cwd });
  expect(defaults.repo).toEqual({ url: 'https://git.example/shop.git' });

  const file = join(cwd, 'debrief.yaml');
  appendFileSync(file, 'secrets: [GO_TOKEN]\n');
  await json(['project', 'set'], { cwd });
  const shown = await debrief(['project', 'show', 'edited']);
  expect(parse(shown.stdout)).toEqual({ name: 'edited', defaults, secrets: ['GO_TOKEN'] });
  expect((await debrief(['project', 'ls'])).stdout).toMatch(/^edited\t\w+\tGO_TOKEN\thttps:/m);

  writeFileSync(file, 'name: edited\ndefaults:\n  agent:\n    type: cluade\n');
  expect(await debrief(['project', 'set'], { cwd })).toMatchObject(
    failure('debrief.yaml, line 4: defaults.agent.type: '),
  );
  await json(['project', 'rm', 'edited']);
  await expect(cluster.client.getProject('edited')).rejects.toThrow('no project');
});

test('showing a project and storing that again keeps its credentials', async () => {
  const defaults = { repo: { url: 'https://bot:made-up-token@git.example/shop.git' } };
  await cluster.client.putProject('private', { defaults });
  const file = join(cluster.dir, 'private.yaml');
  writeFileSync(file, `${(await debrief(['project', 'show', 'private'])).stdout}\nmax_running: 2`);
  await debrief(['project', 'set', file]);
  expect(await cluster.db.collection('projects').findOne({ name: 'private' })).toMatchObject({
    defaults,
    max_running: 2,
  });
});

test("a member's token runs tasks from the command line until it is removed", async () => {
  await cluster.client.putProject('team', { defaults: { sandbox: true, needs: ['idle'] } });
  const { stdout } = await debrief([
    'token',
    'create',
    'ann',
    '--role',
    'member',
    '--project',
    'team',
  ]);
  const env = { DEBRIEF_TOKEN: stdout.trim() };
  expect(await json(['run', 'Work', '--project', 'team'], { env })).toMatchObject({
    created_by: 'ann',
  });
  expect(await debrief(['run', 'Work', '-p', 'team', '--verify', 'id'], { env })).toMatchObject(
    failure('verify: is not a field that a member may give'),
  );
  expect((await debrief(['token', 'ls'])).stdout).toMatch(/^ann\tmember\t\S+\ttester\tteam$/m);
  await json(['token', 'rm', 'ann']);
  expect(await debrief(['ls'], { env })).toMatchObject(failure('refused the token'));
});
