import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { TOKEN } from '../support/cluster.ts';
import { startProxy } from '../support/proxy.ts';
import { ask, byRun, finish, print, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';
import {
  button,
  card,
  describeInBrowser,
  field,
  link,
  PHONE,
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

  test('with MongoDB frozen, every tab says that it is out of date, even one that only polls', async () => {
    const proxy = await startProxy(cluster.mongod.port);
    const api = await cluster.startApi({
      MONGODB_URL: `mongodb://127.0.0.1:${proxy.port}/debrief`,
    });
    const tabs = [await browser.open('/runners', { url: api.url })];
    await region(tabs[0]!, 'Holds').getByText('None.').waitFor();
    while (tabs.length < 3) {
      const tab = await tabs[0]!.context().newPage();
      await tab.goto(api.url);
      await region(tab, 'Blocked').getByText('Nothing is stuck.').waitFor();
      tabs.push(tab);
    }
    proxy.freeze();
    for (const tab of tabs) await tab.getByText('may be out of date').waitFor();
    proxy.thaw();
    for (const tab of tabs)
      await tab.getByText('may be out of date').waitFor({ state: 'detached' });
    await api.end('SIGKILL');
    await proxy.close();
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

  test('answers whose questions close while they are typed are handed back, and fit a phone', async () => {
    const names = ['Slow one', 'Slow two', 'Slow three'];
    const tasks = await Promise.all(names.map((name) => cluster.runTask(askingTask(name))));
    const page = await browser.open('/', PHONE);
    for (const name of names) {
      await field(card(page, name), 'Your answer').fill(`Thought of ${name}\n`.repeat(30));
    }
    for (const { id } of tasks) await cluster.client.answer(id, { answer: 'SQLite' });
    const notices = field(page, 'Notices');
    await notices.getByText('2 more after this').waitFor();
    expect((await notices.boundingBox())!.height).toBeLessThan(PHONE.viewport.height / 2);
    for (const name of names) {
      await notices.getByText(`Thought of ${name}`).waitFor();
      await button(notices, 'Dismiss').click();
    }
  });

  test("a crash and a bare 'unfinished' show their words and an action, a jump away on a phone", async () => {
    const tags = ['trouble'];
    const crash = shellTask('echo "No module named rates" >&2; exit 3');
    await cluster.runTask({ ...crash, name: 'Crashed', max_attempts: 1, tags });
    const stop = shellTask(print('I ported two of the three modules.\nOutcome: unfinished'));
    const { id } = await cluster.runTask({ ...stop, name: 'Stopped', tags });
    await cluster.runTask({ ...shellTask(print('Outcome: blocked - a key')), name: 'Stuck', tags });
    const page = await browser.open('/?tag=trouble', PHONE);
    await card(page, 'Crashed').getByText('No module named rates').waitFor();
    await card(page, 'Stopped').getByText('I ported two of the three modules.').waitFor();
    await button(card(page, 'Crashed'), 'Retry').waitFor();

    const top = async () => (await card(page, 'Stuck').boundingBox())!.y;
    expect(await top()).toBeGreaterThan(PHONE.viewport.height);
    await link(page, '1 Blocked').tap();
    await until('Blocked to be in view', async () => (await top()) < PHONE.viewport.height);

    await button(card(page, 'Stopped'), 'Send “Please finish the work”').click();
    const { interactions } = await cluster.waitForTask(id, (task) => task.interactions);
    expect(interactions).toMatchObject([{ content: 'Please finish the work' }]);
  });

  test('a question that arrives while a follow-up is typed is told, and the text is kept', async () => {
    const gate = join(cluster.dir, 'before-asking');
    const { id } = await cluster.client.createTask(
      shellTask(byRun(`${waitForFile(gate)}; ${ask('Sure?', ['Yes'])}`, finish())),
    );
    const page = await browser.open(`/tasks/${id}`);
    await field(page, 'Follow-up message').fill('Also the docs');
    await writeFile(gate, '');
    await page.getByRole('alert').getByText('this follow-up is kept, and not sent').waitFor();
    await field(page, 'Follow-up message').press('Control+Enter');
    await button(page, 'Yes').press('Enter');
    await statusBecomes(page, 'Done');
    expect(await field(page, 'Follow-up message').inputValue()).toBe('Also the docs');
    expect((await cluster.client.getTask(id)).interactions).toHaveLength(2);
  });

  test('a tap misses a card that took the place of another 300 ms before', async () => {
    const asking = (name: string) => cluster.runTask({ ...askingTask(name), tags: ['taps'] });
    const [below, top] = [await asking('Tap below'), await asking('Tap top')];
    const page = await browser.newPage(PHONE);
    // The page's time moves only when it is told to, however slow the machine is.
    await page.clock.install();
    await page.goto(`${cluster.url}/?tag=taps#token=${TOKEN}`);
    const first = region(page, 'Waiting on you').getByRole('article').first();
    const { x, y } = (await button(first, 'SQLite').boundingBox())!;
    await page.clock.pauseAt((await page.evaluate<number>('Date.now()')) + 5000);
    const sent: string[] = [];
    page.on('request', (request) => request.method() === 'POST' && sent.push(request.url()));
    const tap = () => page.touchscreen.tap(x + 5, y + 5);
    async function tapOnceFirst(name: string) {
      await until(`${name} to come first`, async () => {
        await page.clock.runFor(50);
        return (await first.innerText()).includes(name);
      });
      await page.clock.runFor(300);
      await tap();
    }

    await tap();
    await page.clock.runFor(300);
    await tap();
    await tapOnceFirst('Tap below');
    const arrived = await asking('Tap arrived');
    await tapOnceFirst('Tap arrived');
    await page.clock.runFor(1000);
    expect(sent).toEqual([`${cluster.url}/api/tasks/${top.id}/answer`]);

    // The same place does answer once the card has stood still.
    await tap();
    await page.clock.resume();
    await card(region(page, 'Done'), 'Tap arrived').waitFor();
    expect([await answersTo(arrived.id), await answersTo(below.id)]).toEqual([['SQLite'], []]);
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
