import { expect, test } from '@jest/globals';
import { claudeRecord, print, printRecords, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';
import {
  button,
  card,
  countBecomes,
  describeInBrowser,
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

  test('Runners shows slots and a hold, which can be cleared', async () => {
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
    await button(page, 'Clear holds').click();
    await region(page, 'Holds').getByText('None.').waitFor();
    expect((await cluster.client.listHolds()).data).toEqual([]);
  });
});
