// Runs the blocks of docs/recipes.md as they stand.
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { agentEnvironment } from '../support/agent-clis.ts';
import { blocksUnder, runProgram } from '../support/cli.ts';
import { TOKEN } from '../support/cluster.ts';
import { createRepo } from '../support/git.ts';
import { startAnthropicModel } from '../support/models/anthropic.ts';
import { cleanEnv, DEBRIEF, freePort, launch, ROOT } from '../support/processes.ts';
import { ask, byRun, finalMessage, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const DEBRIEF_WEBHOOK_SECRET = `whsec_${Buffer.from('a secret of 24 bytes....').toString('base64')}`;
const PORT = await freePort();
const model = await startAnthropicModel();
const cluster = useCluster({
  runners: 0,
  env: { DEBRIEF_WEBHOOK_URL: `http://127.0.0.1:${PORT}`, DEBRIEF_WEBHOOK_SECRET },
});
let repo: string;

beforeAll(async () => {
  await cluster.startRunner(await agentEnvironment(join(cluster.dir, 'user'), { claude: model }));
  await mkdir(join(cluster.dir, 'bin'));
  await symlink(DEBRIEF, join(cluster.dir, 'bin/debrief'));
});
beforeEach(() => {
  model.reset();
  const manifest = { name: `app-${crypto.randomUUID()}`, scripts: { test: 'true' } };
  repo = createRepo(cluster.dir, {
    'package.json': JSON.stringify(manifest),
    '.npmrc': 'update-notifier=false',
  });
});
afterAll(() => model.close());

const userEnv = () =>
  cleanEnv(cluster.dir, {
    PATH: `${cluster.dir}/bin:${cleanEnv('').PATH}`,
    DEBRIEF_URL: cluster.url,
    DEBRIEF_TOKEN: TOKEN,
    REPO_URL: `file://${repo}`,
  });

/** Saves a recipe's files, and returns a function that runs each of its shell blocks. */
async function recipe(heading: string) {
  const blocks = blocksUnder(join(ROOT, 'docs/recipes.md'), heading);
  for (const { file, text } of blocks) if (file) await writeFile(join(repo, file), text);
  return blocks
    .filter(({ language }) => language === 'sh')
    .map(
      ({ text }) =>
        () =>
          runProgram(['sh', '-c', text], { cwd: repo, env: userEnv() }),
    );
}

/** The model's two turns for a task whose instructions hold `match`. */
const works = (match: string, command: string, ending = finalMessage()) => [
  { match, blocks: [{ tool: 'Bash', input: { command } }] },
  { match, blocks: [{ text: ending }] },
];

test('an overnight batch', async () => {
  model.add(
    ...works('login test is flaky', 'touch fix.js', finalMessage('It raced the redirect.')),
    ...works('Replace moment', 'touch dates.js', 'Outcome: unfinished - the calendar view'),
  );
  const [evening, morning] = await recipe('An overnight batch');
  const ids = (await evening!()).stdout.trim().split('\n');
  for (const id of ids) await cluster.waitForTask(id);
  expect((await morning!()).stdout).toMatch(
    /^\w+\twaiting_on_you\t.*Old date library\n.*done {2}Flaky login test[\s\S]*It raced the redirect/,
  );
});

test('a CI job fails while the work is unfinished, and passes once it is done', async () => {
  model.add(...works('CHANGELOG', 'echo draft > CHANGELOG.md', 'Outcome: unfinished - the date'));
  const [job] = await recipe('A CI job');
  expect((await job!()).exitCode).toBe(3);

  model.add(...works('CHANGELOG', 'echo final > CHANGELOG.md'));
  const [task] = (await cluster.client.listTasks()).data;
  await cluster.client.sendMessage(task!.id, { content: 'Use today' });
  expect((await job!()).exitCode).toBe(0);
  expect(await readFile(join(repo, 'changelog.patch'), 'utf8')).toContain('+final');
});

test('a webhook receiver answers the easy question, and leaves the other', async () => {
  await recipe('A webhook receiver');
  await mkdir(join(repo, 'node_modules'));
  await symlink(ROOT, join(repo, 'node_modules/debrief-agents'));
  await symlink(
    join(ROOT, 'node_modules/standardwebhooks'),
    join(repo, 'node_modules/standardwebhooks'),
  );
  const env = { ...userEnv(), DEBRIEF_WEBHOOK_SECRET, PORT: `${PORT}` };
  const receiver = launch([process.execPath, 'receiver.mjs'], env, repo);
  try {
    await receiver.waitForOutput(/Listening/);
    const hard = await cluster.runTask(shellTask(ask('Drop the table?', ['Yes', 'No'])));
    const script = byRun(ask('Which?', ['Tabs', 'Spaces (Recommended)']), finish());
    const easy = await cluster.client.createTask(shellTask(script));
    const { interactions } = await cluster.waitForTask(easy.id, (task) => task.status === 'done');
    expect(interactions?.[1]?.content).toBe('Spaces (Recommended)');
    expect((await cluster.client.getTask(hard.id)).state).toBe('awaiting_answer');
  } finally {
    await receiver.end();
  }
});

test('a three-step chain', async () => {
  model.add(
    ...works('Write PLAN.md', 'echo plan > PLAN.md'),
    ...works('Build what', 'cat PLAN.md > built.txt; echo build >> built.txt'),
    ...works('as a stranger', 'echo review >> built.txt'),
  );
  const [chain] = await recipe('A three-step chain');
  expect(await chain!()).toMatchObject({ exitCode: 0 });
  expect(await readFile(join(repo, 'built.txt'), 'utf8')).toBe('plan\nbuild\nreview\n');
});
