import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ask, byRun, finish, print, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import {
  button,
  card,
  describeInBrowser,
  field,
  region,
  seriousFindings,
  statusBecomes,
  useBrowser,
} from './browser.ts';
import { askingTask, finishingTask } from './tasks.ts';

describeInBrowser('the page, when things go wrong', () => {
  const cluster = useCluster();
  const browser = useBrowser(cluster);
  const answersTo = async (id: string) =>
    (await cluster.client.getTask(id)).interactions
      ?.filter(({ type }) => type === 'answer')
      .map(({ content }) => content);

  test('a lost connection is shown, and the board catches up by itself', async () => {
    const api = await cluster.startApi();
    const page = await browser.open('/', { url: api.url });
    await page.getByText('Nothing has finished yet.').waitFor();
    await api.end('SIGKILL');
    await page.getByText('Connection lost.').waitFor();
    await cluster.runTask(finishingTask('Finished unseen'));
    await cluster.startApi({ DEBRIEF_PORT: api.port });
    await card(region(page, 'Done'), 'Finished unseen').waitFor();
    await page.getByText('Connection lost.').waitFor({ state: 'detached' });
  });

  test('activity goes on after a lost connection, with no gap or repeat', async () => {
    const gate = join(cluster.dir, 'gate');
    const { id } = await cluster.client.createTask(
      shellTask(`${print('first')}; ${waitForFile(gate)}; ${print('second')}`),
    );
    const api = await cluster.startApi();
    const page = await browser.open(`/tasks/${id}`, { url: api.url });
    const output = region(page, 'Agent output');
    await output.getByText('first').waitFor();
    await api.end('SIGKILL');
    await writeFile(gate, '');
    await cluster.waitForTask(id);
    await cluster.startApi({ DEBRIEF_PORT: api.port });
    await output.getByText('second').waitFor();
    expect((await output.innerText()).split(/\n+/)).toEqual(['Run 1', 'first', 'second']);
  });

  test('a typed answer survives live updates, a failed request and a reload', async () => {
    const { id } = await cluster.runTask(askingTask('Half typed'));
    const page = await browser.open('/');
    const answer = field(card(page, 'Half typed'), 'Your answer');
    await answer.pressSequentially('Duck');
    await cluster.runTask(askingTask('Pushed in above'));
    await card(region(page, 'Waiting on you'), 'Pushed in above').waitFor();
    await page.keyboard.type('DB');

    await cluster.client.pin(id, { status: 'blocked' });
    await card(region(page, 'Blocked'), 'Half typed').waitFor();
    await cluster.client.unpin(id);
    expect(await answer.inputValue()).toBe('DuckDB');

    await page.route('**/answer', (route) => route.abort(), { times: 1 });
    await button(card(page, 'Half typed'), 'Send answer').click();
    await page.getByRole('alert').getByText('Cannot reach Debrief').waitFor();
    expect(await answer.inputValue()).toBe('DuckDB');

    await page.reload();
    await answer.press('Control+Enter');
    await card(region(page, 'Done'), 'Half typed').waitFor();
    expect(await answersTo(id)).toEqual(['DuckDB']);
  });

  test('an answer that lost a race says so, and is not taken for the next question', async () => {
    const { id } = await cluster.runTask(shellTask(byRun(ask('First?'), ask('Second?'), finish())));
    const page = await browser.open(`/tasks/${id}`);
    await page.route('**/answer', async (route) => {
      await cluster.client.answer(id, { answer: 'Theirs' });
      await cluster.waitForTask(id);
      await route.continue();
    });
    await field(page, 'Your answer').fill('Mine');
    await button(page, 'Send answer').click();

    const notice = page.getByRole('alert').filter({ hasText: 'Your answer was not sent.' });
    await notice.getByText('Mine').waitFor();
    await region(page, 'Open question').getByText('Second?').waitFor();
    expect(await field(page, 'Your answer').inputValue()).toBe('');
    expect(await answersTo(id)).toEqual(['Theirs']);
    expect(await seriousFindings(page)).toEqual([]);
    await button(notice, 'Dismiss').click();
    await notice.waitFor({ state: 'detached' });
  });

  test('an answer that was taken, though its reply was lost, is not called unsent', async () => {
    const { id } = await cluster.runTask(shellTask(byRun(ask('First?'), ask('Second?'))));
    const page = await browser.open(`/tasks/${id}`);
    await page.route('**/answer', async (route) => {
      await cluster.client.answer(id, route.request().postDataJSON());
      await route.abort();
    });
    await field(page, 'Your answer').fill('Mine');
    await button(page, 'Send answer').click();
    await region(page, 'Open question').getByText('Second?').waitFor();
    expect(await page.getByText('Your answer was not sent.').count()).toBe(0);
  });

  test('an answer still being typed when its question closes is handed back', async () => {
    const { id } = await cluster.runTask(askingTask('Too slow'));
    const page = await browser.open('/');
    await field(card(page, 'Too slow'), 'Your answer').fill('A long thought');
    await cluster.client.answer(id, { answer: 'SQLite' });
    await page.getByRole('alert').getByText('A long thought').waitFor();
  });

  test('a page that could not load says why, and loads at the next try', async () => {
    const page = await browser.open('/');
    await page.route('**/api/agents', (route) =>
      route.fulfill({ status: 502, body: 'Bad Gateway' }),
    );
    await page.goto(`${cluster.url}/new`);
    await page.getByRole('alert').getByText('HTTP 502').waitFor();
    await page.unrouteAll();
    await field(page, 'Instructions').waitFor();
  });

  test('eight tabs do not use up the six connections, and each stays current', async () => {
    const { id } = await cluster.runTask(askingTask('Many tabs'));
    const first = await browser.open(`/tasks/${id}`);
    const tabs = [first];
    while (tabs.length < 8) {
      const tab = await first.context().newPage();
      await tab.goto(first.url());
      await region(tab, 'Overview').waitFor();
      tabs.push(tab);
    }
    await first.getByText('Paused until you use this tab').waitFor();
    await button(tabs[7]!, 'SQLite').click();
    for (const tab of tabs) await statusBecomes(tab, 'Done');

    await first.getByRole('heading', { name: 'Overview' }).click();
    await region(first, 'Activity').getByText('Set up the **database**.').waitFor();
  });
});
