import { expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { createRepo } from '../support/git.ts';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import {
  button,
  card,
  describeInBrowser,
  field,
  link,
  PHONE,
  region,
  seriousFindings,
  sidewaysScroll,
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

  async function inspect(page: Page, name: string) {
    for (const [width, colorScheme] of [
      [375, 'dark'],
      [375, 'light'],
      [1280, 'dark'],
      [1280, 'light'],
    ] as const) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      expect([name, await sidewaysScroll(page), await seriousFindings(page)]).toEqual([
        name,
        0,
        [],
      ]);
    }
  }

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
    await inspect(page, 'review');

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
    await inspect(page, 'board');
    await button(page, 'Close 1').click();
    await button(page.getByRole('dialog'), 'Close').click();
    await cluster.waitForTask(ready.id, (task) => task.landing?.state === 'closed');

    await card(page, 'Fix sums').getByText('Reply').click();
    await field(page, 'Follow-up message').fill('Round down');
    await cluster.client.sendMessage(failed.id, { content: 'Theirs' });
    await page.getByRole('alert').getByText('Round down').waitFor();
  });

  test('a task is retried with another check, renamed and deleted', async () => {
    const { id } = await cluster.runTask({ ...finishingTask('Typo'), verify: 'false' });
    const page = await browser.open(`/tasks/${id}`);
    await button(page, 'Retry with…').click();
    await field(page, 'Verify').fill('true');
    await field(page, 'Timeout (minutes)').fill('2,5');
    await inspect(page, 'retry');
    await button(page, 'Retry task').click();
    await statusBecomes(page, 'Done');
    await region(page, 'History').getByText('Retried by tester').waitFor();
    await button(page, 'Rename').click();
    await field(page, 'Name').fill('Mended');
    await button(page, 'Save').click();
    await page.getByRole('heading', { name: 'Mended' }).waitFor();
    expect((await cluster.client.getTask(id)).timeout_seconds).toBe(150);
    await button(page, 'Delete').click();
    await button(page, 'Delete task').click();
    await page.getByRole('heading', { name: 'Board' }).waitFor();
    await expect(cluster.client.getTask(id)).rejects.toMatchObject({ problem: { status: 404 } });
  });

  test('a viewer reads a question, and has no control to press', async () => {
    await cluster.client.putProject('shop', {});
    const { id } = await cluster.runTask({ ...askingTask('Look only'), project: 'shop' });
    const { secret } = await cluster.client.createToken({
      name: 'ann',
      role: 'viewer',
      projects: ['shop'],
    });
    const page = await browser.newPage();
    await page.goto(`${cluster.url}/tasks/${id}#token=${secret}`);
    await region(page, 'Open question').getByText('SQLite').waitFor();
    expect(await page.locator('main').locator('button, textarea').count()).toBe(0);
  });
});
