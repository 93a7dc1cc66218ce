// Filters, changes to a task, and its history. No runner is needed for any of it.
import { expect, test } from '@jest/globals';
import { cliOf } from '../support/cli.ts';
import { expectProblem, json } from '../support/http.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster({ runners: 0, summarizers: 0 });
const { debrief, json: cliJson } = cliOf(cluster);

const create = (name: string, fields = {}) =>
  cluster.client.createTask({ instructions: name, ...fields });

test('every filter must match, by any of its values', async () => {
  await create('a', { tags: ['x,y'], metadata: { ticket: '1', 'jira.id': '$7' } });
  const b = await create('b', { tags: ['z'], metadata: { ticket: '2' }, agent: { type: 'codex' } });
  await create('c', { metadata: { ticket: '3' } });
  const { updated_at } = await cluster.client.cancel(b.id);
  const found = async (query: string) => {
    const page = (await (await cluster.request(`/api/tasks?${query}`)).json()) as {
      data: { name: string }[];
    };
    return [query, page.data.map(({ name }) => name).join('')];
  };
  const wanted = [
    ['status=cancelled&status=working', 'cba'],
    ['state=cancelled,failed', 'b'],
    ['tag=x,y&tag=z', 'ba'],
    ['metadata.ticket=1&metadata.ticket=2&agent=claude', 'a'],
    ['metadata.jira.id=$7', 'a'],
    ['metadata.$where=1', ''],
    ['state_reason=no_runner', 'ca'],
    [`since=${updated_at}`, 'b'],
  ];
  expect(await Promise.all(wanted.map(([query]) => found(query!)))).toEqual(wanted);

  const flags = ['-s', 'cancelled', '-s', 'working', '-t', 'z', '-t', 'x,y', '--since', '1h'];
  expect(await cliJson(['ls', ...flags])).toMatchObject([{ name: 'b' }, { name: 'a' }]);
});

test('a repeated flag that takes one value is bad usage', async () => {
  const { exitCode, stderr } = await debrief(['run', 'x', '--agent', 'codex', '--agent', 'claude']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('--agent')]);
});

test('`show` does not call a wait an error', async () => {
  const scheduled = await create('later', { not_before: '2999-01-01T00:00:00Z' });
  const unserved = await create('now');
  expect((await debrief(['show', scheduled.id])).stdout).toMatch(/^Why +It starts no earlier/m);
  expect((await debrief(['show', unserved.id])).stdout).toMatch(/\(no_runner\)\nWhy /);
});

test("a task's history says who did what, and why", async () => {
  const { id } = await create('old', { tags: ['t'] });
  const edited = await cliJson(['edit', id, '--name', 'new', '--priority', 'high', '--no-tag']);
  expect([edited.name, edited.priority, edited.tags]).toEqual(['new', 'high', undefined]);
  const patch = json('PATCH', { instructions: 'other' });
  await expectProblem(cluster.request(`/api/tasks/${id}`, patch), 400, 'invalid_request');
  await debrief(['cancel', id, '--reason', 'wrong repo']);
  await cluster.client.pin(id, { status: 'done' });
  await cluster.client.retry(id);
  const { interactions } = await cluster.client.sendMessage(id, {
    content: 'x',
    on_behalf_of: 'dana',
  });

  expect(interactions).toMatchObject([{ by: 'tester', on_behalf_of: 'dana' }]);
  expect(await cliJson(['history', id])).toMatchObject([
    { action: 'created', by: 'tester' },
    { action: 'changed', by: 'tester', reason: 'name, priority, tags' },
    { action: 'cancelled', by: 'tester', reason: 'wrong repo' },
    { action: 'pinned', by: 'tester' },
    { action: 'retried', by: 'tester' },
  ]);
});
