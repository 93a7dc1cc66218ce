import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createRepo } from '../support/git.ts';
import { ask, byRun, finish, print, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import {
  button,
  card,
  describeInBrowser,
  expectAccessible,
  field,
  link,
  PHONE,
  region,
  statusBecomes,
  useBrowser,
} from './browser.ts';
import { askingTask, finishingTask } from './tasks.ts';

describeInBrowser("a morning's review", () => {
  const cluster = useCluster();
  const browser = useBrowser(cluster);
  const said = async (id: string) =>
    (await cluster.client.getTask(id)).interactions
      ?.filter(({ type }) => type !== 'question')
      .map(({ content }) => content);
  const change = (name: string) =>
    cluster.runTask({
      ...shellTask(`echo 'export const rate = 20; // percent' > rate.ts; ${finish()}`),
      name,
      repo: { url: createRepo(cluster.dir) },
      verify: 'true',
    });

  test('an option takes the typed words along, and a double tap answers one task', async () => {
    const other = await cluster.runTask(askingTask('Second store'));
    const { id } = await cluster.runTask(askingTask('First store'));
    const page = await browser.open('/', PHONE);
    await field(card(page, 'First store'), 'Your answer').fill('on staging');
    const box = (await button(card(page, 'First store'), 'SQLite').boundingBox())!;
    await page.touchscreen.tap(box.x + 5, box.y + 5);
    await page.touchscreen.tap(box.x + 5, box.y + 5);
    await card(region(page, 'Done'), 'First store').waitFor();
    expect([await said(id), await said(other.id)]).toEqual([['SQLite, on staging'], []]);

    // An option whose request failed does not go along with a later answer.
    await page.route('**/answer', (route) => route.abort(), { times: 1 });
    await field(page, 'Your answer').fill('DuckDB');
    await button(page, 'Postgres').click();
    await page.getByText('Cannot reach Debrief').waitFor();
    await page.reload();
    await button(page, 'Send answer').click();
    await card(region(page, 'Done'), 'Second store').waitFor();
    expect(await said(other.id)).toEqual(['DuckDB']);
  });

  test('the diff of a cancelled run shows the work that it saved on its way out', async () => {
    const gate = join(cluster.dir, 'stopping');
    const slowToStop = `trap '' TERM; echo second > b.txt; echo ready; ${waitForFile(gate)}`;
    const { id } = await cluster.runTask({
      ...shellTask(byRun(`echo first > a.txt; ${ask('Go on?')}`, slowToStop)),
      repo: { url: createRepo(cluster.dir) },
    });
    await cluster.client.answer(id, { answer: 'Yes' });
    await cluster.waitForTask(id, ({ last_output_at }) => last_output_at);
    const page = await browser.open(`/tasks/${id}`);
    await cluster.client.cancel(id);
    await statusBecomes(page, 'Cancelled');
    await writeFile(gate, '');
    await button(page, 'Comment on b.txt:1').waitFor();
  });

  test('comments on lines go as one follow-up, once; then merge, and on to the next', async () => {
    await change('Next in line');
    const { id } = await change('Raise the rate');
    const page = await browser.open(`/tasks/${id}`);
    await page.locator('.token.keyword', { hasText: 'export' }).waitFor();
    await button(page, 'Comment on rate.ts:1').click();
    await page.keyboard.type('Make it 21');
    await field(page, 'Follow-up message').fill('Nearly');
    await page.reload();
    await field(page, 'Your comment on rate.ts:1').waitFor();
    await expectAccessible(page);

    const statuses: number[] = [];
    await page.route('**/messages', async (route) => {
      statuses.push((await route.fetch()).status(), (await route.fetch()).status());
      statuses.push((await route.fetch({ postData: { content: 'Other' } })).status());
      await route.abort();
    });
    await button(page, 'Send follow-up with 1 comment').click();
    await field(page, 'Your comment on rate.ts:1').waitFor({ state: 'detached' });
    expect(statuses).toEqual([200, 200, 422]);
    expect(await said(id)).toEqual([
      'Nearly\n\nrate.ts:1\n> export const rate = 20; // percent\nMake it 21',
    ]);

    await cluster.waitForTask(id);
    await page.reload();
    await button(page, 'Merge').click();
    await region(page, 'Merge').getByText('Merged', { exact: true }).waitFor();
    await page.getByText('Last message, JSON and files').click();
    await link(region(page, 'Result'), 'rate.ts').waitFor();
    await page.keyboard.press('j');
    await page.getByRole('heading', { name: 'Next in line' }).waitFor();
  });

  test('a card shows the failing line, keeps an overtaken reply, and is closed with others', async () => {
    const ready = await change('Unwanted');
    const failed = await cluster.runTask({
      ...shellTask(byRun(finish(), ask('Which test?', ['Sums', 'All']))),
      name: 'Fix sums',
      verify: String.raw`printf 'ok 1\n\033[31mFAIL sums\033[0m\nbye\n'; exit 1`,
    });
    const page = await browser.open('/');
    await card(page, 'Fix sums').getByText('FAIL sums', { exact: true }).waitFor();
    await button(card(page, 'Fix sums'), 'Retry').waitFor();
    await field(region(page, 'Ready to merge'), 'Select Unwanted').check();
    await expectAccessible(page);
    await button(page, 'Close 1').click();
    await button(page.getByRole('dialog'), 'Close').click();
    await cluster.waitForTask(ready.id, (task) => task.landing?.state === 'closed');

    await card(page, 'Fix sums').getByText('Reply').click();
    await field(page, 'Follow-up message').fill('Round down');
    await cluster.client.sendMessage(failed.id, { content: 'Theirs' });
    await page.getByRole('alert').getByText('Round down').waitFor();
  });

  test("a reviewer's findings and its messages are told apart from a person's", async () => {
    const review = print('It rounds **down**.\nReview: changes - round up');
    const gate = join(cluster.dir, 'review-gate');
    const reviewer = `${waitForFile(gate)}; ${review}`;
    const { id } = await cluster.client.createTask({
      ...shellTask(`if [ $DEBRIEF_RUN_KIND = review ]; then ${reviewer}; else ${finish()}; fi`),
      repo: { url: createRepo(cluster.dir) },
      review: { rounds: 1 },
    });
    const page = await browser.open(`/tasks/${id}`);
    await region(page, 'Overview').getByText('A reviewer is checking the work.').waitFor();
    await writeFile(gate, '');
    await region(page, 'Proof').getByText('It rounds down.').waitFor();
    await region(page, 'Q&A History')
      .locator('[data-cause="review"]')
      .getByText('round up')
      .waitFor();
    await expectAccessible(page);
  });

  test('a task is retried with another check, edited and deleted', async () => {
    const { id } = await cluster.runTask({ ...finishingTask('Typo'), verify: 'false' });
    const page = await browser.open(`/tasks/${id}`);
    await button(page, 'Retry with…').click();
    await field(page, 'Verify command').fill('true');
    await field(page, 'Timeout').fill('longer');
    await button(page, 'Retry task').click();
    await page.getByText('Timeout: must be a time, such as').waitFor();
    await field(page, 'Timeout').fill('2,5 min');
    await expectAccessible(page);
    await button(page, 'Retry task').click();
    await statusBecomes(page, 'Done');
    await region(page, 'History').getByText('Retried by tester').waitFor();
    await button(page, 'Edit').click();
    await field(page, 'Name').fill('Mended');
    await field(page, 'Tags').fill('docs, small');
    await field(page, 'Priority').selectOption('high');
    await expectAccessible(page);
    await button(page, 'Save').click();
    await page.getByRole('heading', { name: 'Mended' }).waitFor();
    expect(await cluster.client.getTask(id)).toMatchObject({
      timeout_seconds: 150,
      tags: ['docs', 'small'],
      priority: 'high',
    });
    await button(page, 'Edit').click();
    await field(page, 'Tags').fill('');
    await cluster.client.changeTask(id, { name: 'Theirs' });
    await button(page, 'Save').click();
    expect((await cluster.waitForTask(id, ({ tags }) => !tags)).name).toBe('Theirs');
    await button(page, 'Delete').click();
    await button(page, 'Delete task').click();
    await page.getByRole('heading', { name: 'Board' }).waitFor();
    await expect(cluster.client.getTask(id)).rejects.toMatchObject({ problem: { status: 404 } });
  });

  test('a host that the agent gave up on is allowed, and no other', async () => {
    const { id } = await cluster.runTask(
      shellTask(byRun(print('Outcome: blocked - no access'), 'sleep 600')),
    );
    // As a sandbox reports them. The sandbox's own tests cover that.
    const refusal = {
      sandbox: { allow_hosts: ['a.example'] },
      'brief.evidence.refused_hosts': ['b.example', 'c.example'],
    };
    await cluster.db.collection<{ _id: string }>('tasks').updateOne({ _id: id }, { $set: refusal });
    const page = await browser.open(`/tasks/${id}`);
    await button(page, 'Allow a host…').click();
    await button(page, 'Allow and retry').click();
    await page.getByText('tick at least one').waitFor();
    await field(page, 'b.example').check();
    await expectAccessible(page);
    await button(page, 'Allow and retry').click();
    await region(page, 'Q&A History').getByText('now allows a.example, b.example.').waitFor();
    await cluster.client.cancel(id);
  });

  test("a task's files download, and the page says when retention has removed its work", async () => {
    const attach = async (name: string) => [
      (await cluster.client.uploadFile(name, Buffer.from(name))).id,
    ];
    const { id } = await cluster.runTask({
      ...shellTask(
        `echo 1,2 > 'a b.csv'; echo '{"rows": 1}' > "$DEBRIEF_RESULT_FILE"; ${finish()}`,
      ),
      attachments: await attach('brief.txt'),
      result_schema: { type: 'object' },
    });
    await cluster.client.sendMessage(id, {
      content: 'And this',
      attachments: await attach('more.txt'),
    });
    await cluster.waitForTask(id);
    const page = await browser.open(`/tasks/${id}`);
    const download = async (section: string, name: string) => {
      const started = page.waitForEvent('download');
      await link(region(page, section), name).click();
      return readFile(await (await started).path(), 'utf8');
    };
    expect(await download('Agent Config', 'brief.txt')).toBe('brief.txt');
    expect(await download('Q&A History', 'more.txt')).toBe('more.txt');
    expect(await download('Result', 'a b.csv')).toBe('1,2\n');
    await region(page, 'Result').getByText('"rows": 1').waitFor();
    await expectAccessible(page);

    const expired_at = new Date().toISOString();
    await cluster.db
      .collection<{ _id: string }>('tasks')
      .updateOne({ _id: id }, { $set: { expired_at } });
    await page.reload();
    await page.getByText('Its work and output were removed').waitFor();
    expect(await download('Result', 'a b.csv')).toBe('1,2\n');
    await region(page, 'Runs').getByText('Run 2').waitFor();
    expect(await page.getByRole('alert').count()).toBe(0);
  });
});
