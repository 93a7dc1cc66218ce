// What a member's work leads to. Who may call which route is in roles.test.ts.
import { expect, test } from '@jest/globals';
import { createRepo } from '../support/git.ts';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { tokenFor } from '../support/tokens.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster();

test("a member's answer marks the task, and one that later starts from its work", async () => {
  const { client } = cluster;
  const defaults = { repo: { url: createRepo(cluster.dir) }, verify: 'true', sandbox: true };
  await client.putProject('shop', { defaults });
  const script = byRun(ask('Which?'), `echo work > file; ${finish()}`);
  const parent = await cluster.runTask({ ...shellTask(script), project: 'shop' });
  const child = await client.createTask({
    ...shellTask(finish()),
    project: 'shop',
    start_from: parent.id,
  });
  expect([parent.state, child.touched_by_member]).toEqual(['awaiting_answer', undefined]);

  const member = await tokenFor(cluster, 'member', ['shop']);
  await member.client.answer(parent.id, { answer: 'That one' });
  for (const { id } of [parent, child]) {
    const done = await cluster.waitForTask(id, ({ status }) => status === 'done');
    expect(done.touched_by_member).toBe(true);
  }
});
