import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import {
  claudeRecord,
  finish,
  print,
  printRecords,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { tokenFor } from '../support/tokens.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';
import {
  button,
  card,
  countBecomes,
  describeInBrowser,
  expectAccessible,
  field,
  link,
  region,
  useBrowser,
} from './browser.ts';
import { askingTask, finishingTask, QUESTION } from './tasks.ts';

describeInBrowser('the board', () => {
  const cluster = useCluster();
  const browser = useBrowser(cluster);

  test('a question appears by itself, counts in the title, and is answered in place', async () => {
    const page = await browser.open('/');
    expect(await page.getByRole('heading', { level: 2 }).allInnerTexts()).toEqual([
      'Waiting on you',
      'Blocked',
      'Working',
      'Done',
    ]);
    await cluster.client.createTask(askingTask('Pick a store'));
    const waiting = card(region(page, 'Waiting on you'), 'Pick a store');
    await waiting.getByText(QUESTION).waitFor();
    await until('the count in the title', async () => (await page.title()) === '(1) Debrief');

    await button(waiting, 'Postgres').click();
    await card(region(page, 'Done'), 'Pick a store').waitFor();
    await until('the count to go', async () => (await page.title()) === 'Debrief');
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('each card says why it is where it is, and a cancelled task has a place', async () => {
    const page = await browser.open('/');
    await cluster.runTask({
      ...shellTask(print('Outcome: blocked - the staging key')),
      name: 'Deploy',
    });
    await cluster.runTask({
      ...shellTask(print('Outcome: unfinished - port the last module')),
      name: 'Migrate',
    });
    const { id } = await cluster.runTask(askingTask('Never mind'));
    await cluster.client.cancel(id);

    await card(region(page, 'Blocked'), 'Deploy')
      .getByText('Blocked on: the staging key')
      .waitFor();
    await card(region(page, 'Waiting on you'), 'Migrate')
      .getByText(/Next: .*ort the last module/)
      .waitFor();
    await page.getByRole('heading', { name: 'Cancelled' }).click();
    await card(region(page, 'Cancelled'), 'Never mind').waitFor();
  });

  test('unfinished work is followed up from its card', async () => {
    const { id } = await cluster.runTask({
      ...shellTask(print('Outcome: unfinished - the docs')),
      name: 'Half done',
    });
    const page = await browser.open('/');
    await card(page, 'Half done').getByText('Reply').click();
    await field(page, 'Follow-up message').fill('Go on');
    await button(page, 'Send follow-up').click();
    const task = await cluster.waitForTask(id, (task) => task.interactions);
    expect(task.interactions).toMatchObject([{ type: 'follow_up', content: 'Go on' }]);
  });

  test('search and tags narrow the board, and survive a reload', async () => {
    await cluster.runTask({ ...finishingTask('Invoice export'), tags: ['billing & tax'] });
    await cluster.runTask({ ...finishingTask('Refund flow'), tags: ['billing & tax'] });
    await cluster.runTask(finishingTask('Invoice search'));
    const page = await browser.open('/');
    const cards = page.getByRole('article');
    await link(card(page, 'Refund flow'), 'billing & tax').click();
    await countBecomes(cards, 2);
    await field(page, 'Search tasks').pressSequentially('invoice');
    await countBecomes(cards, 1);
    await page.reload();
    await card(page, 'Invoice export').waitFor();
    await field(page, 'Tag').selectOption('');
    await countBecomes(cards, 2);
  });

  test("a card has no markdown marks, and a file's name is as the agent wrote it", async () => {
    const summary =
      '### Changes\n\nMoved **the rates** and **.env** to __init__.py, for src/**/*.ts.';
    const { id } = await cluster.runTask(finishingTask('Marked up', summary));
    const page = await browser.open('/');
    const said = 'Moved the rates and .env to __init__.py, for src/**/*.ts.';
    const gist = card(page, 'Marked up').locator('.card-why');
    expect(await gist.innerText()).toBe(`Changes\n${said}`);
    await page.goto(`${cluster.url}/tasks/${id}`);
    await region(page, 'Summary').getByText(said).waitFor();
    const bold = await region(page, 'Summary').locator('strong').allInnerTexts();
    expect(bold).toEqual(['the rates', '.env']);
  });

  test('a pause shows on the board with its reason, and keeps a task queued until it is lifted', async () => {
    const page = await browser.open('/runners');
    await button(page, 'Pause the fleet').click();
    await field(page, 'Reason').fill('Upgrading the database');
    await expectAccessible(page);
    await button(page, 'Pause').click();
    await region(page, 'Paused').waitFor();
    await cluster.client.putProject('paused', {});
    await cluster.client.createTask({ ...finishingTask('After the pause'), project: 'paused' });
    await link(page, 'Board').click();
    await card(page, 'After the pause').getByText('Upgrading the database').waitFor();
    await expectAccessible(page);

    const viewer = await browser.newPage();
    await viewer.goto(
      `${cluster.url}/#token=${(await tokenFor(cluster, 'viewer', ['paused'])).secret}`,
    );
    await region(viewer, 'Paused').getByText('Upgrading the database').waitFor();
    expect(await region(viewer, 'Paused').getByRole('button').count()).toBe(0);
    await button(page, 'Resume the fleet').click();
    await card(region(page, 'Done'), 'After the pause').waitFor();
    await region(viewer, 'Paused').waitFor({ state: 'detached' });
  });

  test("a runner shows its tasks' progress, says when it is full, and is drained and resumed", async () => {
    const gate = join(cluster.dir, 'drain');
    const script = `echo busy; ${waitForFile(gate)}; ${finish()}`;
    for (const name of ['One', 'Two', 'Three', 'Four']) {
      const { id } = await cluster.client.createTask({ ...shellTask(script), name });
      await cluster.waitForTask(id, ({ last_output_at }) => last_output_at);
    }
    const fifth = await cluster.client.createTask(finishingTask('Fifth'));
    const { name } = (await cluster.client.listRunners()).data[0]!;
    const page = await browser.open(`/tasks/${fifth.id}`);
    await page.getByText('All slots are busy: 4 of 4 for shell.').waitFor();
    await link(page, 'Runners').click();
    const first = field(page, `Tasks on ${name}`)
      .getByRole('listitem')
      .filter({ hasText: 'Three' });
    await first.getByText(/Running the agent.*Last output/).waitFor();
    await button(page, `Drain ${name}`).click();
    await page.getByText('Draining', { exact: true }).waitFor();
    await expectAccessible(page);
    await writeFile(gate, '');
    await page.getByText('Drained', { exact: true }).waitFor();
    expect((await cluster.client.getTask(fifth.id)).state).toBe('queued');
    await button(page, `Resume ${name}`).click();
    expect((await cluster.waitForTask(fifth.id, ({ status }) => status === 'done')).name).toBe(
      'Fifth',
    );
  });

  test('holds are cleared one at a time, or all at once', async () => {
    const limited = claudeRecord.result({
      is_error: true,
      api_error_status: 429,
      result: 'API Error: 429 rate limited',
    });
    const { id } = await cluster.client.createTask(
      shellTask(printRecords(limited), 'shell-claude'),
    );
    const page = await browser.open('/runners');
    await page.getByText('shell 0 of 4 slots busy', { exact: true }).waitFor();
    await region(page, 'Holds').getByText('Rate limit', { exact: true }).waitFor();
    await cluster.client.cancel(id);
    // The same hold, on another account.
    const holds = cluster.db.collection<{ _id: string; account: string }>('holds');
    await holds.insertOne({ ...(await holds.findOne())!, _id: 'other', account: 'other' });
    await button(page, 'Clear the hold on shell-claude for account other').waitFor();
    await expectAccessible(page);
    await button(page, 'Clear the hold on shell-claude for account default').click();
    await page.getByText('Account default').nth(1).waitFor({ state: 'detached' });
    expect((await cluster.client.listHolds()).data).toMatchObject([{ account: 'other' }]);
    await button(page, 'Clear holds').click();
    await region(page, 'Holds').getByText('None.').waitFor();
    expect((await cluster.client.listHolds()).data).toEqual([]);
  });
});
