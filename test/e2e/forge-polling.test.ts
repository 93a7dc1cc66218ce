import type { TaskRecord } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { FORGES, useForges } from '../support/forges/use-forges.ts';
import { until } from '../support/wait.ts';

const { cluster, forges, openPull } = useForges({ runners: 2 });

test.each(FORGES)(
  '200 open tasks on %s cost two requests a poll while nothing changes',
  async (name) => {
    const { front } = forges[name];
    const repo = await forges[name].createRepo();
    await cluster.startApi();
    const { id, number } = await openPull(repo, 'echo $DEBRIEF_RUN > a.txt');
    const isList = (line: string) => /^GET .*\/(pulls|issues)\?/.test(line);
    const isLsRemote = (line: string) => line.includes('/info/refs?service=git-upload-pack');
    const settle = () =>
      until('polls that find nothing', () => {
        const latest = front.seen.slice(-8).map(({ line }) => line);
        return latest.every((line) => isList(line) || isLsRemote(line));
      });
    await settle();

    // Copies of the one real task, each with a pull request's number of its own.
    const tasks = cluster.db.collection<TaskRecord & { _id: string }>('tasks');
    const real = (await tasks.findOne({ _id: id }))!;
    const copies = Array.from({ length: 199 }, (_, n) => {
      const copy = `${id.slice(0, 8)}${String(n).padStart(8, '0')}`;
      return {
        ...real,
        _id: copy,
        id: copy,
        position: `${real.created_at}/${copy}`,
        pull: { number: n + 1000 },
      };
    });
    await tasks.insertMany(copies);
    const inserted = front.seen.length;
    await until('the runner to fetch for them', () =>
      front.seen.slice(inserted).some(({ line }) => line.startsWith('POST')),
    );
    await settle();

    const [from, startedAt] = [front.seen.length, Date.now()];
    await until('ten more requests', () => front.seen.length >= from + 10);
    const seen = front.seen.slice(from);
    // Two APIs and two runners are up, and a poll is one second. A slow machine only makes fewer.
    const polls = Math.ceil((Date.now() - startedAt) / 1000) + 1;
    const lists = seen.filter(({ line }) => isList(line));
    const lsRemotes = seen.filter(({ line }) => isLsRemote(line));
    expect(lists.length + lsRemotes.length).toBe(seen.length);
    expect(Math.max(lists.length, lsRemotes.length)).toBeLessThanOrEqual(polls);
    if (name === 'github') expect(lists[0]?.status).toBe(304);

    await repo.comment('maintainer', number, '/debrief Once more.');
    await cluster.waitForTask(id, ({ interactions }) => interactions?.length);
    await tasks.deleteMany({ _id: { $in: copies.map(({ _id }) => _id) } });
  },
);
