import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { createRepo, git } from '../support/git.ts';
import { expectProblem, json } from '../support/http.ts';
import { ask, byRun, finish, print, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster();
const act = (id: string, part: string, body?: object, method = 'POST') =>
  cluster.request(`/api/tasks/${id}/${part}`, json(method, body));
const remove = (id: string) => cluster.request(`/api/tasks/${id}`, { method: 'DELETE' });
const UNFINISHED = print('Outcome: unfinished - the tests\n## Summary\nHalf of it.');

async function startEndless() {
  const { id } = await cluster.client.createTask(shellTask('echo started; sleep 600'));
  await until('output', async () => (await cluster.client.getLog(id)).text());
  return id;
}

describe('an answer', () => {
  test('wins exactly once among 20 that race, over two APIs', async () => {
    const other = await cluster.startApi();
    const { id } = await cluster.runTask(shellTask(byRun(ask('Which?'), finish())));
    const results = await Promise.allSettled(
      Array.from({ length: 20 }, (_, n) =>
        (n % 2 ? cluster : other).client.answer(id, { answer: `Number ${n}` }),
      ),
    );
    const winner = results.findIndex(({ status }) => status === 'fulfilled');
    const refusals = results.flatMap((result) =>
      result.status === 'rejected' ? [result.reason.problem.code] : [],
    );
    expect(refusals).toEqual(Array(19).fill('question_not_open'));
    const { status, interactions } = await cluster.waitForTask(id);
    expect(status).toBe('done');
    expect(interactions?.map(({ content }) => content)).toEqual(['Which?', `Number ${winner}`]);
    await other.end();
  });

  test('must fit the question that is open', async () => {
    const { id, question } = await cluster.runTask(shellTask(byRun(ask('Which?'), finish())));
    await expectProblem(act(id, 'answer', { answers: ['a', 'b'] }), 400, 'answer_mismatch');
    const late = { answer: 'a', question_id: 'an-earlier-one' };
    await expectProblem(act(id, 'answer', late), 409, 'question_not_open');
    await expectProblem(act(id, 'messages', { content: 'Hello' }), 409, 'wrong_state');
    const task = await cluster.client.answer(id, { answers: ['a'], question_id: question?.id });
    expect(task.question).toBeUndefined();
  });
});

test('?wait holds while a task works, and no longer than asked', async () => {
  const gate = join(cluster.dir, 'wait-gate');
  const { id } = await cluster.client.createTask(shellTask(`${waitForFile(gate)}; ${finish()}`));
  const held = cluster.client.getTask(id, { wait: 1000 });
  expect((await cluster.client.getTask(id, { wait: 0.2 })).status).toBe('working');
  await writeFile(gate, '');
  expect((await held).status).toBe('done');
});

test('an action that the state forbids is a 409, and one that changes nothing succeeds', async () => {
  const id = await startEndless();
  await expectProblem(act(id, 'retry'), 409, 'wrong_state');
  await expectProblem(act(id, 'summarize'), 409, 'wrong_state');
  await expectProblem(act(id, 'messages', { content: 'Hello' }), 409, 'wrong_state');
  await expectProblem(act(id, 'pin', { status: 'done' }, 'PUT'), 409, 'wrong_state');
  expect((await cluster.client.cancel(id)).state).toBe('cancelled');
  expect((await cluster.client.cancel(id)).state).toBe('cancelled');
  expect((await cluster.client.unpin(id)).status).toBe('cancelled');
});

test('a retry may change the agent, and says at once if no runner has it', async () => {
  const { id, state } = await cluster.runTask(shellTask('exit 1'));
  expect(state).toBe('failed');
  expect((await act(id, 'summarize')).status).toBe(202);
  const task = await cluster.client.retry(id, { agent: { type: 'gemini' }, timeout_seconds: 5 });
  expect(task).toMatchObject({ state: 'queued', state_reason: 'no_runner', timeout_seconds: 5 });
});

test('a task whose agent no runner has goes to its fallback', async () => {
  const agent = { type: 'gemini', fallback: [{ type: 'shell' }] };
  const { id, status } = await cluster.runTask({ ...shellTask(finish()), agent });
  expect(status).toBe('done');
  expect((await cluster.client.listRuns(id)).data).toMatchObject([{ agent: 'shell' }]);
});

test('runs come newest first, and their logs byte for byte, as inert text', async () => {
  const first = `printf '<script>\\xff'; echo oops >&2; ${ask('Go on?')}`;
  const { id } = await cluster.runTask(shellTask(byRun(first, finish('Second.'))));
  await cluster.client.answer(id, { answer: 'Yes' });
  await cluster.waitForTask(id);
  expect((await cluster.client.listRuns(id)).data).toMatchObject([
    { number: 2, outcome: 'completed', summary: 'Second.' },
    { number: 1, outcome: 'question' },
  ]);

  const log = await cluster.client.getLog(id, { run: 1 });
  expect(Buffer.from(await log.arrayBuffer())).toEqual(Buffer.from('<script>\xff', 'latin1'));
  expect(Object.fromEntries(log.headers)).toMatchObject({
    'content-type': 'text/plain; charset=utf-8',
    'x-content-type-options': 'nosniff',
    'content-security-policy': "default-src 'none'; sandbox",
  });
  expect(await (await cluster.client.getLog(id, { run: 1, stream: 'stderr' })).text()).toBe(
    'oops\n',
  );
  expect(await (await cluster.client.getLog(id)).text()).toContain('Second.');
  await expectProblem(cluster.request(`/api/tasks/${id}/log?run=3`), 404, 'not_found');

  expect(await (await cluster.client.getDiff(id)).text()).toBe('');
  await expectProblem(cluster.request(`/api/tasks/${id}/bundle`), 404, 'not_found');
});

test("a log's cursor gives only what came after it", async () => {
  const gate = join(cluster.dir, 'more-output');
  const { id } = await cluster.client.createTask(
    shellTask(`echo one; ${waitForFile(gate)}; echo two`),
  );
  const after = async (cursor?: string) => {
    const reply = await cluster.client.getLog(id, { cursor });
    return { text: await reply.text(), cursor: reply.headers.get('next-cursor')! };
  };
  await until('the first line', async () => (await after()).text === 'one\n');
  const { cursor } = await after();
  expect(await after(cursor)).toEqual({ text: '', cursor });

  await writeFile(gate, '');
  await cluster.client.waitForTask(id);
  const rest = await after(cursor);
  expect(rest.text).toBe('two\n');
  expect((await after(rest.cursor)).text).toBe('');
  await expectProblem(cluster.request(`/api/tasks/${id}/log?cursor=x`), 400, 'invalid_request');
});

test('runners are listed with the slots that are in use', async () => {
  const id = await startEndless();
  const busy = async () => (await cluster.client.listRunners()).data.map((r) => r.busy.shell);
  await until('one busy slot', async () => String(await busy()) === '1');
  await cluster.client.cancel(id);
  await until('no busy slot', async () => String(await busy()) === '0');
  expect((await cluster.client.listAgents()).data).toEqual(
    expect.arrayContaining([
      { type: 'shell', options: expect.any(Array), runners: 1 },
      { type: 'codex', options: expect.arrayContaining(['model']), runners: 0 },
    ]),
  );
});

describe('a chain', () => {
  test('moves on when its parent is done, not when it merely exited', async () => {
    const { client, waitForTask } = cluster;
    const parent = await client.createTask(shellTask(byRun(UNFINISHED, finish())));
    const child = await client.createTask({ ...shellTask(finish()), depends_on: [parent.id] });
    const last = await client.createTask({ ...shellTask(finish()), depends_on: [child.id] });
    expect(child).toMatchObject({ state: 'pending', state_reason: 'dependency' });

    expect(await waitForTask(parent.id)).toMatchObject({ state: 'completed' });
    expect(await waitForTask(child.id)).toMatchObject({
      state: 'pending',
      status: 'blocked',
      error: expect.stringContaining(parent.id),
    });
    expect((await waitForTask(last.id)).status).toBe('blocked');

    await client.sendMessage(parent.id, { content: 'Finish it.' });
    await waitForTask(last.id, (task) => task.status === 'done');
  });

  test('waits for all its parents, and takes a pin as done', async () => {
    const { client, runTask } = cluster;
    const [done, stuck] = [
      await runTask(shellTask(finish())),
      await runTask(shellTask(UNFINISHED)),
    ];
    const free = await client.createTask({ ...shellTask(finish()), depends_on: [done.id] });
    expect(free.state).toBe('queued');
    const both = { ...shellTask(finish()), depends_on: [done.id, stuck.id] };
    const { id, status } = await client.createTask(both);
    expect(status).toBe('blocked');
    await client.pin(stuck.id, { status: 'done' });
    await cluster.waitForTask(id, (task) => task.status === 'done');
  });

  test("with start_from hands on the parent's repository, files and summary", async () => {
    const { client } = cluster;
    const repo = { url: createRepo(cluster.dir) };
    const write = `echo one > steps.txt; ${finish('Chose the blue design.')}`;
    const parent = await client.createTask({ ...shellTask(write), repo });
    const append = `grep -om1 'the blu[e] design' <<< "$PROMPT" >> steps.txt; ${finish()}`;
    const next = { ...shellTask(append), start_from: parent.id };

    for (const [field, other] of [
      ['repo.url', { url: createRepo(cluster.dir) }],
      ['repo.ref', { ...repo, ref: 'main' }],
    ] as const) {
      const reply = cluster.request('/api/tasks', json('POST', { ...next, repo: other }));
      expect((await expectProblem(reply, 400, 'invalid_request')).errors?.[0]?.field).toBe(field);
    }

    const child = await cluster.runTask(next);
    expect(child).toMatchObject({ status: 'done', repo, depends_on: [parent.id] });
    await client.deleteTask(parent.id);
    const bundle = join(cluster.dir, 'child.bundle');
    await writeFile(bundle, Buffer.from(await (await client.getBundle(child.id)).arrayBuffer()));
    git(repo.url, 'fetch', '--quiet', bundle, child.git!.branch);
    expect(git(repo.url, 'show', 'FETCH_HEAD:steps.txt')).toBe('one\nthe blue design');
    expect(await (await client.getDiff(child.id)).text()).toContain('+the blue design');
  });
});

describe('deleting a task', () => {
  const countOwned = (id: string) =>
    Promise.all(
      ['runs', 'chunks', 'file_parts'].map((name) =>
        cluster.db.collection<{ _id: string }>(name).countDocuments({ _id: { $regex: `^${id}/` } }),
      ),
    );

  test('removes its runs, output and checkpoint, and nothing of another', async () => {
    const work = shellTask(`echo work > file; ${finish()}`);
    const [gone, kept] = await Promise.all([cluster.runTask(work), cluster.runTask(work)]);
    expect(await countOwned(gone.id)).not.toContain(0);
    expect((await remove(gone.id)).status).toBe(204);
    expect(await countOwned(gone.id)).toEqual([0, 0, 0]);
    expect(await countOwned(kept.id)).not.toContain(0);
    await expectProblem(remove(gone.id), 404, 'not_found');
  });

  test('is refused while it runs, and works straight after a cancel', async () => {
    const id = await startEndless();
    await expectProblem(remove(id), 409, 'wrong_state');
    await cluster.client.cancel(id);
    expect((await remove(id)).status).toBe(204);
  });

  test('is refused while an unfinished task depends on it', async () => {
    const parent = await cluster.runTask(shellTask(UNFINISHED));
    const child = await cluster.client.createTask({ ...shellTask(''), depends_on: [parent.id] });
    const problem = await expectProblem(remove(parent.id), 409, 'has_dependents');
    expect(problem.detail).toContain(child.id);
    await cluster.client.cancel(child.id);
    expect((await remove(parent.id)).status).toBe(204);
    expect((await cluster.client.retry(child.id)).error).toContain('was deleted');
  });
});
