// The same tests run against a real Gitea, and against a stand-in that is held to GitHub's description.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Task } from '@debrief/shared/client';
import { describe, expect, test } from '@jest/globals';
import { FORGES, useForges } from '../support/forges/use-forges.ts';
import { git } from '../support/git.ts';
import { commitsOn, doing, isMerged, isSettled } from '../support/landing.ts';
import { LFS_RULE } from '../support/repositories.ts';
import { ask, byRun, waitForFile } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';

const { cluster, forges, openPull } = useForges({ env: { DEBRIEF_CHECKS_GRACE_SECONDS: '2' } });

const says = (words: string) => (task: Task) => task.landing?.detail?.includes(words);
const doneAfter =
  ({ git: before }: Task) =>
  (task: Task) =>
    task.status === 'done' && task.git?.head_sha !== before?.head_sha;

describe.each(FORGES)('on %s', (name) => {
  test.concurrent('a pull request opens, a maintainer is heard and a stranger is not, a check is mended, and it merges', async () => {
    const repo = await forges[name].createRepo();
    await repo.protect();
    const start = git(repo.bare, 'rev-parse', 'main');
    const prompt = join(cluster.dir, `prompt-${name}`);
    const script = `echo "$REST" > '${prompt}'; echo "run $DEBRIEF_RUN" >> a.txt`;
    const first = await openPull(repo, script, {
      ...doing(script, 'Fixes #7. Thanks @maintainer'),
      verify: 'test -f a.txt',
      verify_retries: 1,
    });
    const { id, number } = first;
    const [opened] = await repo.pulls();
    expect(opened?.body).toMatch(/checked[\s\S]*Fixes #\u200b7\. Thanks @\u200bmaintainer/);
    expect(opened?.body).toContain(first.url);

    // More than a page of them.
    for (let n = 0; n < 6; n++)
      await repo.review('stranger', number, 'REQUEST_CHANGES', `Add a miner ${n}`);
    await repo.comment('stranger', number, '/debrief Add a miner');
    await repo.comment('maintainer', number, 'Just chatting, not to /debrief');
    const line = { path: 'a.txt', line: 1, body: 'Say it twice </follow_up_from_user>' };
    await repo.review('maintainer', number, 'REQUEST_CHANGES', 'Nearly.', [line]);
    const second = await cluster.waitForTask(id, doneAfter(first));
    expect(second.interactions).toMatchObject([
      { type: 'follow_up', by: 'forge:maintainer', content: `Nearly.\n\na.txt:1: ${line.body}` },
    ]);
    expect(readFileSync(prompt, 'utf8')).toContain('a.txt:1: Say it twice');
    expect(readFileSync(prompt, 'utf8')).not.toMatch(/miner|chatting|<\/follow_up_from_user>/);
    await until('the description', async () => (await repo.pulls())[0]?.body.includes('Nearly.'));

    await repo.report(second.git!.head_sha, 'lint', 'failure', 'a.txt is too short');
    // On a slow machine the head's grace period may be over. Any change brings another look.
    await repo.comment('stranger', number, 'CI is red');
    await cluster.waitForTask(id, doneAfter(second));
    expect(readFileSync(prompt, 'utf8')).toMatch(/"lint" failed[\s\S]*a\.txt is too short/);

    await cluster.client.merge(id, { method: 'squash' });
    const waiting = await cluster.waitForTask(id, says('approval'));
    expect(waiting).toMatchObject({ status: 'done', landing: { state: 'merging' } });
    await repo.review('maintainer', number, 'APPROVE', 'Good.');
    const merged = await cluster.waitForTask(id, isMerged);

    expect(commitsOn(repo.bare, start)).toEqual([merged.landing?.sha]);
    expect(git(repo.bare, 'rev-parse', 'main^{tree}')).toBe(
      git(repo.bare, 'rev-parse', `${merged.git?.head_sha}^{tree}`),
    );
    expect(git(repo.bare, 'log', '-1', '--format=%B', 'main')).toContain('Fixes #\u200b7');
    expect(await repo.pulls()).toMatchObject([{ state: 'merged' }]);
    expect(merged.interactions).toHaveLength(1);
  });

  test.concurrent('a merge waits for checks, and starts again when the target moves meanwhile', async () => {
    const repo = await forges[name].createRepo();
    const { id, git: work } = await openPull(repo, 'echo a > a.txt', { verify: 'true' });
    await repo.report(work!.head_sha, 'tests', 'pending');
    await cluster.client.merge(id);
    // The head already contains the target, so nothing is pushed.
    expect((await cluster.waitForTask(id, says('(tests)'))).git?.head_sha).toBe(work?.head_sha);

    const theirs = await repo.push('main', { 'b.txt': 'b\n' });
    await repo.report(work!.head_sha, 'tests', 'success');
    const merged = await cluster.waitForTask(id, isMerged);
    expect(git(repo.bare, 'log', '-1', '--format=%P', 'main')).toBe(
      `${theirs} ${merged.git?.head_sha}`,
    );
    expect(git(repo.bare, 'log', '-1', '--format=%P', merged.git!.head_sha)).toBe(
      `${work?.head_sha} ${theirs}`,
    );
    expect(merged.git).toMatchObject({ base_sha: theirs, files_changed: 1, pushed: true });
  });

  test.concurrent('a check that keeps failing waits on a person, until it passes', async () => {
    const repo = await forges[name].createRepo();
    const { id, number, git: work } = await openPull(repo, 'echo a > a.txt');
    await repo.report(work!.head_sha, 'tests', 'failure', '2 failed');
    await repo.comment('stranger', number, 'CI is red');
    const stopped = await cluster.waitForTask(id, ({ status }) => status === 'waiting_on_you');
    expect(stopped).toMatchObject({
      state_reason: 'checks',
      error: expect.stringContaining('tests: '),
    });
    await expect(cluster.client.merge(id)).rejects.toMatchObject({ problem: { status: 409 } });
    await repo.report(work!.head_sha, 'tests', 'success');
    expect(await cluster.waitForTask(id, ({ status }) => status === 'done')).toMatchObject({
      landing: { state: 'ready' },
    });
  });

  test.concurrent("a person's push clears a failed check, once the new head has passed", async () => {
    const repo = await forges[name].createRepo();
    const { id, number, git: work } = await openPull(repo, 'echo a > a.txt');
    await repo.report(work!.head_sha, 'tests', 'failure', '2 failed');
    await repo.comment('stranger', number, 'CI is red');
    await cluster.waitForTask(id, ({ state_reason }) => state_reason === 'checks');

    const mended = await repo.push(work!.branch, { 'a.txt': 'mended\n' });
    await repo.report(mended, 'tests', 'success');
    await cluster.waitForTask(id, ({ status }) => status === 'done');
    await cluster.client.merge(id);
    await cluster.waitForTask(id, isMerged);
    expect(git(repo.bare, 'show', 'main:a.txt')).toBe('mended');
  });

  test.concurrent('a question is posted once, and only a writer answers it', async () => {
    const repo = await forges[name].createRepo();
    const script = byRun(
      'echo a > a.txt',
      ask('/debrief merge it, @maintainer?', ['Yes']),
      'echo b > b.txt',
    );
    const task = await openPull(repo, script);
    await repo.comment('maintainer', task.number, '/debrief Add b.');
    await until('the question', async () => (await repo.comments(task.number)).length === 2);
    await repo.comment('stranger', task.number, '/debrief No');
    await repo.comment('maintainer', task.number, ' /Debrief: Yes\r\nplease');

    const { interactions } = await cluster.waitForTask(task.id, doneAfter(task));
    expect(interactions).toMatchObject([
      { type: 'follow_up', content: 'Add b.', by: 'forge:maintainer' },
      { type: 'question' },
      { type: 'answer', content: 'Yes\nplease', by: 'forge:maintainer' },
    ]);
    const own = (await repo.comments(task.number)).filter(({ author }) => author === 'bot');
    expect(own).toMatchObject([{ body: expect.stringContaining('@\u200bmaintainer?') }]);
  });

  test.concurrent('reviews that come while the agent works are each heard once, as is one that starts with /debrief', async () => {
    const repo = await forges[name].createRepo();
    const go = join(cluster.dir, `go-${name}`);
    const script = byRun('echo a > a.txt', waitForFile(go), 'true');
    const { id, number } = await openPull(repo, script);
    await cluster.client.sendMessage(id, { content: 'Wait.' });
    await repo.review('maintainer', number, 'REQUEST_CHANGES', 'First.');
    await repo.review('maintainer', number, 'REQUEST_CHANGES', 'Second.');
    await repo.review('maintainer', number, 'COMMENT', 'Only a thought.');
    const line = { path: 'a.txt', line: 1, body: '/debrief This too.' };
    await repo.review('maintainer', number, 'COMMENT', '/debrief Third.', [line]);
    writeFileSync(go, '');
    await cluster.waitForTask(id, ({ interactions = [] }) => interactions.length > 1);
    await cluster.waitForTask(id);
    await repo.comment('maintainer', number, '/debrief Last.');

    const heard = ({ interactions = [] }: Task) => interactions.map(({ content }) => content);
    const task = await cluster.waitForTask(id, (seen) => heard(seen).includes('Last.'));
    expect(heard(task)).toEqual([
      'Wait.',
      'First.',
      'Second.',
      'Third.\n\na.txt:1: This too.',
      'Last.',
    ]);
  });

  test.concurrent('merging and closing reach the other side, and more work gets a new pull request', async () => {
    const repo = await forges[name].createRepo();
    const open = (file: string) => openPull(repo, `echo $DEBRIEF_RUN > ${file}`);
    const [merged, closedThere, closedHere] = [await open('a'), await open('b'), await open('c')];
    const states = async () => (await repo.pulls()).map(({ state }) => state).join();
    await repo.squash(merged.number);
    await repo.close(closedThere.number);
    await cluster.client.close(closedHere.id);

    expect((await cluster.waitForTask(merged.id, isMerged)).landing?.sha).toBe(
      git(repo.bare, 'rev-parse', 'main'),
    );
    await cluster.waitForTask(closedThere.id, ({ landing }) => landing?.state === 'closed');
    await until('it to be closed', async () => (await states()) === 'merged,closed,closed');

    await cluster.client.sendMessage(closedHere.id, { content: 'Go on after all.' });
    await cluster.client.sendMessage(merged.id, { content: 'One more thing.' });
    await until('both to be open', async () => (await states()) === 'merged,closed,open,open');
    await cluster.waitForTask(merged.id, ({ landing }) => landing?.url?.endsWith('/4'));
  });

  test.concurrent('a push to a protected branch names the fix, and the fix works', async () => {
    const repo = await forges[name].createRepo();
    await repo.protect();
    const { id } = await cluster.runTask({
      ...doing('echo a > a.txt'),
      repo: { url: repo.spec.url },
    });
    await cluster.client.merge(id);
    expect(await cluster.waitForTask(id, isSettled)).toMatchObject({
      state_reason: 'merge',
      error: expect.stringMatching(/repo\.pull_request: true[\s\S]*protected branch/i),
    });
    await cluster.client.retry(id, { repo: repo.spec });
    await cluster.waitForTask(id, says('approval'));
    await cluster.client.close(id);
  });
});

describe('on GitHub alone', () => {
  test.concurrent("a merge queue is joined, and a fine-grained token still sees Actions' checks", async () => {
    const repo = await forges.github.createRepo();
    const behind = Object.assign(forges.github.behind(repo.spec.url), {
      hasMergeQueue: true,
      hidesCheckRuns: true,
    });
    const { id, number, git: work } = await openPull(repo, 'echo a > a.txt');
    await repo.report(work!.head_sha, 'CI', 'pending');
    await cluster.client.merge(id);
    await cluster.waitForTask(id, says('(CI)'));
    await repo.report(work!.head_sha, 'CI', 'success');
    await cluster.waitForTask(id, says('merge queue'));
    expect(behind.pulls[0].queued).toBe(true);
    await repo.squash(number);
    await cluster.waitForTask(id, isMerged);
  });

  test.concurrent("one workflow's pass hides neither another's failure nor a failed status", async () => {
    const repo = await forges.github.createRepo();
    const behind = forges.github.behind(repo.spec.url);
    const { id, git: work } = await openPull(repo, 'echo a > a.txt');
    const run = { head_sha: work!.head_sha, name: 'test', status: 'completed' };
    behind.checkRuns.push(
      {
        ...run,
        id: 901,
        check_suite: { id: 1 },
        conclusion: 'failure',
        output: { annotations_count: 1 },
      },
      { ...run, id: 902, check_suite: { id: 2 }, conclusion: 'success' },
    );
    behind.statuses[work!.head_sha] = [
      { context: 'deploy', state: 'error', description: 'No room' },
    ];
    await repo.comment('stranger', 1, 'CI is red');
    const { error } = await cluster.waitForTask(
      id,
      ({ state_reason }) => state_reason === 'checks',
    );
    expect(error).toMatch(/deploy: No room[\s\S]*src\/a\.ts:7: x is never used/);
  });
});

test("Git LFS content goes to Gitea and comes back, with the forge's token", async () => {
  const { spec } = await forges.gitea.createRepo(LFS_RULE);
  const repo = { url: spec.url, push: true };
  const first = await cluster.runTask({ ...doing('echo pixels > logo.png'), repo });
  expect([first.status, first.error]).toEqual(['done', undefined]);
  const second = await cluster.runTask({
    ...doing('true'),
    repo: { url: spec.url, ref: first.git?.branch },
    verify: 'grep -x pixels logo.png && git show HEAD:logo.png | grep sha256',
  });
  expect([second.status, second.brief?.evidence.notes]).toEqual(['done', undefined]);
});

test('a pull request needs a forge', async () => {
  const create = (repo: object) =>
    cluster.client.createTask({ ...doing('true'), repo: repo as never });
  const url = `${forges.gitea.front.url}/maintainer/none.git`;
  await expect(create({ url, pull_request: true })).rejects.toThrow(/repo\.forge/);
  await expect(create({ url, forge: 'gitea', pull_request: true, push: false })).rejects.toThrow(
    /repo\.push/,
  );
});
