import type { TaskRecord } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { createRepo } from '../support/git.ts';
import { expectProblem, json } from '../support/http.ts';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ env: { DEBRIEF_RETAIN_DAYS: '30', DEBRIEF_LEASE_SECONDS: '15' } });
const tasks = () => cluster.db.collection<TaskRecord & { _id: string }>('tasks');
const stored = (collection: string, id: string) =>
  cluster.db.collection<{ _id: string }>(collection).countDocuments({ _id: { $regex: `^${id}/` } });
const LAST_YEAR = new Date(Date.now() - 365 * 86_400_000).toISOString();

test('only merged, closed and cancelled tasks lose their output and work, even after a kill', async () => {
  const { client } = cluster;
  const repo = { url: createRepo(cluster.dir) };
  const work = (name: string, ending = finish()) =>
    cluster.runTask({ ...shellTask(`echo work > ${name}; ${ending}`), repo });
  const [merged, closed, cancelled, unmerged, dropped, recent, halfWay] = await Promise.all([
    work('merged'),
    work('closed'),
    work('cancelled', ask('Which?')),
    work('unmerged'),
    work('dropped', byRun(finish(), ask('Which?'))),
    work('recent', ask('Which?')),
    work('halfWay', ask('Which?')),
  ]);
  await client.merge(merged.id);
  await client.close(closed.id);
  // Its finished work is still unmerged, though its follow-up is cancelled.
  await client.sendMessage(dropped.id, { content: 'More.' });
  await cluster.waitForTask(dropped.id);
  for (const { id } of [cancelled, dropped, recent, halfWay]) await client.cancel(id);
  await cluster.waitForTask(merged.id, ({ landing }) => landing?.state === 'merged');
  await until(
    'the summaries',
    async () => (await tasks().countDocuments({ judging: { $exists: true } })) === 0,
  );

  const [gone, kept] = [
    [merged, closed, cancelled],
    [unmerged, dropped, recent],
  ];
  const old = [...gone, unmerged, dropped].map(({ id }) => id);
  await tasks().updateMany({ _id: { $in: old } }, { $set: { updated_at: LAST_YEAR } });
  const before = await Promise.all(gone.map(({ id }) => client.getTask(id)));
  // What an API leaves if it is killed between marking a task and deleting its data.
  await tasks().updateOne(
    { _id: halfWay.id },
    { $set: { expired_at: LAST_YEAR, needs_cleanup: 1 }, $unset: { checkpoint: true } },
  );

  for (const { id } of [...gone, halfWay]) {
    await until('the clean-up', () =>
      tasks().findOne({
        _id: id,
        expired_at: { $exists: true },
        needs_cleanup: { $exists: false },
      }),
    );
    const { index, contents } = (await tasks().findOne({ _id: id }))!.result ?? {};
    expect(await stored('file_parts', id)).toBe((index?.parts ?? 0) + (contents?.parts ?? 0));
    expect(await stored('chunks', id)).toBe(0);
    for (const part of ['log', 'diff', 'bundle']) {
      await expectProblem(cluster.request(`/api/tasks/${id}/${part}`), 410, 'expired');
    }
    expect((await client.listRuns(id)).data).not.toEqual([]);
  }
  for (const task of before) {
    expect(await client.getTask(task.id)).toEqual({
      ...task,
      rev: expect.any(Number),
      expired_at: expect.any(String),
    });
  }
  for (const { id } of kept) {
    expect(await (await cluster.request(`/api/tasks/${id}/diff`)).text()).toContain('+work');
  }

  await expectProblem(
    cluster.request(`/api/tasks/${cancelled.id}/retry`, json('POST')),
    410,
    'expired',
  );
  const child = json('POST', { ...shellTask(finish()), start_from: merged.id });
  await expectProblem(cluster.request('/api/tasks', child), 410, 'expired');
  expect((await client.getResult(merged.id)).files).toMatchObject([{ path: 'merged' }]);
  for await (const { event } of client.taskEvents(merged.id)) if (event === 'task') break;
});
