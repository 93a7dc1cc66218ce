import { expect, test } from '@jest/globals';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster({
  env: { ANTHROPIC_API_KEY: 'made-up-key', OPENAI_API_KEY: 'another-made-up-key' },
});

const logOf = async (id: string) => (await cluster.client.getLog(id)).text();

test('the demo says that it is scripted, asks, writes what was chosen and sums up', async () => {
  const { id, question } = await cluster.runTask({
    instructions: 'Greet',
    agent: { type: 'demo' },
  });
  expect(question?.items[0]?.options).toContainEqual({ label: 'French' });
  expect(await logOf(id)).toContain('follows a script');

  await cluster.client.answer(id, { answer: 'French' });

  expect(await cluster.waitForTask(id)).toMatchObject({
    status: 'done',
    summary: expect.stringMatching(/French.*scripted/),
    brief: { source: 'agent' },
  });
  expect(await (await cluster.client.getDiff(id)).text()).toContain('+Bonjour');
});

test('an own command asks by file, and its next run reads the question and the answer', async () => {
  const script = byRun(
    ask('Which port?'),
    `printf '%s\\n' "\${PROMPT##*</task>}" >&2; ${finish()}`,
  );
  const { id } = await cluster.runTask(shellTask(script));
  await cluster.client.answer(id, { answer: '$(eighty) & "more"' });

  expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
  const echoed = await cluster.client.getLog(id, { stream: 'stderr' });
  expect(await echoed.text()).toMatch(/Which port\?.*\$\(eighty\) & "more"/s);
});

test.each([
  ['shell', []],
  ['shell-claude', ['ANTHROPIC_API_KEY']],
] as const)(
  "the command %s gets its three variables and only its format's keys",
  async (type, keys) => {
    const { id } = await cluster.runTask(shellTask('compgen -e', type));

    const names = (await logOf(id)).split('\n');
    expect(names).toEqual(
      expect.arrayContaining(['DEBRIEF_TASK_ID', 'DEBRIEF_RUN', 'DEBRIEF_QUESTION_FILE']),
    );
    expect(names.filter((name) => /_(KEY|TOKEN|URL)$/.test(name))).toEqual(keys);
  },
);
