import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createRepo } from '../support/git.ts';
import {
  ask,
  byRun,
  claudeRecord,
  finalMessage,
  finish,
  print,
  printRecords,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';
import {
  button,
  countBecomes,
  describeInBrowser,
  field,
  link,
  region,
  statusBecomes,
  useBrowser,
} from './browser.ts';
import { askingTask, askItems, finishingTask, QUESTION, toolCall, toolResult } from './tasks.ts';

describeInBrowser('the task page', () => {
  const cluster = useCluster();
  const browser = useBrowser(cluster);
  const openTask = async (task: Parameters<typeof cluster.runTask>[0]) => {
    const { id } = await cluster.client.createTask(task);
    return { id, page: await browser.open(`/tasks/${id}`) };
  };

  test('a task is created, answered with one click, seen to finish, and followed up', async () => {
    const page = await browser.open('/');
    await link(page, 'New task').click();
    await field(page, 'Instructions').fill(askingTask('').instructions);
    await field(page, 'Agent').selectOption('shell');
    await field(page, 'Name').fill('Set up storage');
    await button(page, 'Create task').click();

    await statusBecomes(page, 'Waiting on you');
    expect(await page.locator('.task-summary').count()).toBe(0);
    await button(page, 'SQLite').click();
    await statusBecomes(page, 'Done');
    expect(await page.locator('.task-summary strong').innerText()).toBe('database');
    expect(await page.getByRole('heading').allInnerTexts()).toEqual([
      'Set up storage',
      'Overview',
      'Summary',
      'Agent Config',
      'Q&A History',
      'Proof',
      'Diff',
      'Result',
      'Activity',
      'Runs',
      'History',
    ]);

    await field(page, 'Follow-up message').fill('Add an index, too');
    await button(page, 'Send follow-up').click();
    await page.locator('.task-summary', { hasText: 'Added an index.' }).waitFor();
    const items = page.locator('.qa-timeline .qa-item');
    expect(await items.allTextContents()).toEqual([
      expect.stringMatching(/^Question .*Which database should I use\?$/),
      expect.stringMatching(/^Answer by tester .*SQLite$/),
      expect.stringMatching(/^Follow-up by tester .*Add an index, too$/),
    ]);
    expect(await items.locator('time[datetime]').count()).toBe(3);
    expect(await field(page, 'Follow-up message').inputValue()).toBe('');
    await countBecomes(region(page, 'Runs').getByRole('listitem'), 3);
  });

  test('Summary and Q&A History are absent when empty, and a guess is marked as one', async () => {
    const { page } = await openTask(shellTask(print('All the tests pass now.')));
    await region(page, 'Overview').getByText('Guess', { exact: true }).waitFor();
    expect(await page.getByRole('heading', { name: /Summary|Q&A/ }).count()).toBe(0);
    expect(await page.locator('.task-summary, .qa-timeline').count()).toBe(0);
  });

  test('a summary that a later run did not replace names its run, and a dependency its task', async () => {
    const parent = await cluster.runTask(finishingTask('The groundwork'));
    const { id, page } = await openTask({
      ...shellTask(
        byRun(finish('From the first.'), print('Edited __init__.py\nOutcome: blocked on the key')),
      ),
      depends_on: [parent.id],
    });
    await link(region(page, 'Agent Config'), 'The groundwork').waitFor();
    await statusBecomes(page, 'Done');
    await cluster.client.sendMessage(id, { content: 'More' });
    await region(page, 'Overview').getByText('Blocked on: the key').waitFor();
    await region(page, 'Summary').getByText('From run 1, not the latest').waitFor();
    await region(page, 'Activity').getByText('Edited __init__.py').waitFor();
    await region(page, 'Runs').getByText('Its summary').click();
    await region(page, 'Runs').getByText('From the first.').waitFor();
  });

  test("a long check's output says that it is cut, has no terminal codes, and opens at the failure", async () => {
    const { page } = await openTask({
      ...finishingTask('Long check'),
      verify: String.raw`seq 9000; printf '\033[31mFAIL\033[0m sums\n'; seq 200; exit 1`,
    });
    const proof = region(page, 'Proof');
    await proof.getByText('This is only the end.').waitFor();
    expect(await proof.locator('mark').innerText()).toBe('FAIL sums');
    await until('the failure to be in view', async () => {
      const [box, mark] = [
        await proof.locator('pre').boundingBox(),
        await proof.locator('mark').boundingBox(),
      ];
      return mark!.y > box!.y && mark!.y < box!.y + box!.height;
    });
  });

  test('a question in several parts is sent once each has a reply', async () => {
    const options = (...labels: string[]) =>
      labels.map((label) => ({ label, description: 'An option' }));
    const asking = askItems(
      { question: 'Which runtime?', options: options('Node', 'Bun'), multiSelect: false },
      { question: 'Which checks?', options: options('Lint', 'Types', 'Tests'), multiSelect: true },
    );
    const { id, page } = await openTask(shellTask(asking, 'shell-claude'));
    await button(page, 'Bun').click();
    await button(page, 'Node').click();
    expect(await button(page, 'Send answer').isDisabled()).toBe(true);
    for (const label of ['Lint', 'Types', 'Tests', 'Types']) await button(page, label).click();
    await field(page.getByRole('group', { name: 'Which checks?' }), 'Your answer').fill('Spelling');
    await button(page, 'Send answer').click();

    const task = await cluster.waitForTask(id, (task) => task.interactions?.[1]);
    expect(task.interactions![1]!.answers).toEqual([
      { question: 'Which runtime?', answer: 'Node' },
      { question: 'Which checks?', answer: 'Lint, Tests, Spelling' },
    ]);
    await countBecomes(page.locator('.qa-item').first().getByRole('listitem'), 5);
    await countBecomes(page.locator('.qa-item .said'), 2);
  });

  test('a pin overrides a failed check until it is removed', async () => {
    const { id, page } = await openTask({
      ...finishingTask('Checked'),
      verify: 'echo $((1 + 1)) tests failed; exit 3',
    });
    await statusBecomes(page, 'Waiting on you');
    await region(page, 'Overview').getByText('2 tests failed').waitFor();
    await region(page, 'Runs').getByText('failed with exit code 3').waitFor();

    await button(page, 'Pin').click();
    await field(page, 'Reason').fill('Those two are flaky');
    await button(page, 'Pin as done').click();
    await statusBecomes(page, 'Done');
    await page.getByText('Pinned by tester: Those two are flaky').waitFor();
    await button(page, 'Unpin').click();
    await statusBecomes(page, 'Waiting on you');

    const { rev } = await cluster.client.getTask(id);
    await button(page, 'Re-summarize').click();
    await cluster.waitForTask(id, (task) => task.rev > rev);
    await page.getByText('Read again: it is still waiting on you.').waitFor();
  });

  test('a task at work shows no old verdict, and can be interrupted, cancelled and retried', async () => {
    const gate = join(cluster.dir, 'gate');
    const { id, page } = await openTask(
      shellTask(byRun(finish(), `${waitForFile(gate)}; ${finish()}`)),
    );
    await region(page, 'Overview').getByText("The agent's own report").waitFor();
    await cluster.client.sendMessage(id, { content: 'More' });
    await page.getByText('The agent is at work.').waitFor();
    await region(page, 'Diff').getByText('A run is in progress.').waitFor();
    expect(await page.getByText('No file has changed').count()).toBe(0);
    expect(await page.getByText("The agent's own report").count()).toBe(0);

    await field(page, 'Follow-up message').fill('Not that way');
    await button(page, 'Interrupt and send').click();
    await page.locator('.qa-item', { hasText: 'Not that way' }).waitFor();
    await button(page, 'Cancel').click();
    await field(page, 'Reason').fill('Wrong branch');
    await button(page, 'Cancel task').click();
    await region(page, 'History').getByText('Cancelled by tester (Wrong branch)').waitFor();
    await statusBecomes(page, 'Cancelled');
    await writeFile(gate, '');
    await button(page, 'Retry').click();
    await statusBecomes(page, 'Done');
  });

  test('activity arrives while the agent runs, with tool calls folded', async () => {
    const gate = join(cluster.dir, 'activity-gate');
    const script = [
      printRecords(
        claudeRecord.text('Looking around.'),
        toolCall('t1', 'Bash', { command: 'ls src' }),
      ),
      waitForFile(gate),
      printRecords(
        toolResult('t1', 'index.ts'),
        claudeRecord.text(finalMessage()),
        claudeRecord.result(),
      ),
    ].join('\n');
    const { page } = await openTask(shellTask(script, 'shell-claude'));
    const activity = region(page, 'Activity');
    await activity.getByText('Looking around.').waitFor();
    await writeFile(gate, '');
    await activity.getByText('Did the work.').waitFor();
    expect(await activity.getByText('index.ts').count()).toBe(0);
    await activity.getByText('ls src').click();
    await activity.getByText('index.ts').waitFor();
  });

  test('the diff names every kind of change rightly', async () => {
    const url = createRepo(cluster.dir, {
      'a.txt': 'one\ntwo\n',
      'gone.txt': 'bye\n',
      'old name.txt': 'same\n',
      'run.sh': 'true\n',
      'end.txt': 'last',
      'icon.bin': '\0icon',
      'junk.bin': '\0junk, and more of it',
    });
    const edits = `printf 'one\\n2\\n' > a.txt; rm gone.txt; mv 'old name.txt' 'new name.txt'; chmod +x run.sh
      printf '\\0\\1' > 'my logo.bin'; echo 'diff --git a/x b/x' > 'café.txt'
      head -c 850000 /dev/urandom > 0.png; echo >> end.txt; mv icon.bin img.bin; rm junk.bin`;
    const { page } = await openTask({ ...shellTask(`${edits}; ${finish()}`), repo: { url } });
    const files = region(page, 'Diff').locator('.file-diff summary, .file-label');
    await countBecomes(files, 10);
    expect((await files.allInnerTexts()).map((label) => label.replaceAll('\n', ' '))).toEqual([
      '0.png new, binary',
      'a.txt +1 −1',
      'café.txt new +1',
      'end.txt final newline added +1 −1',
      'gone.txt deleted −1',
      'img.bin renamed from icon.bin',
      'junk.bin deleted, binary',
      'my logo.bin new, binary',
      'new name.txt renamed from old name.txt',
      'run.sh mode changed',
    ]);
    expect(await page.locator('.diff-code-delete').allInnerTexts()).toEqual(['two', 'last', 'bye']);
  });

  test("an agent's markup stays text, and loads nothing", async () => {
    const markup = '<img src=x onerror="alert(1)"><b>bold</b>';
    const markdown = `${markup}\n\n![chart](http://127.0.0.1:1/chart.png) [run](javascript:alert(1)) [local](/api/tasks) [docs](https://example.com/)\n\n# Overview`;
    const script = byRun(ask(`${QUESTION} ${markdown}`, [markup]), finish(markdown));
    const { page } = await openTask({ ...shellTask(script), name: markup, tags: [markup] });
    await button(page, markup).click();
    await statusBecomes(page, 'Done');
    await region(page, 'Summary').getByText('[image: chart]').waitFor();
    await region(page, 'Activity').getByText('![chart]').waitFor();

    expect(await page.locator('h1').innerText()).toBe(markup);
    expect(await page.locator('.task-summary').innerText()).toContain(markup);
    expect(await page.locator('main').locator('img, b, script').count()).toBe(0);
    expect(new Set(await page.locator('.markdown a').allInnerTexts())).toEqual(new Set(['docs']));
    expect(await page.getByRole('heading', { name: 'Overview' }).count()).toBe(1);
  });

  test('markdown too deep to parse is shown as it was written', async () => {
    const { page } = await openTask(finishingTask('Deep', `${'>'.repeat(8000)} the end`));
    await page.locator('.task-summary', { hasText: 'the end' }).waitFor();
    await statusBecomes(page, 'Done');
  });

  test('a task that is deleted, or never was, says so', async () => {
    const { id, page } = await openTask(finishingTask('Short-lived'));
    await statusBecomes(page, 'Done');
    await cluster.client.deleteTask(id);
    await page.getByRole('heading', { name: 'Task not found' }).waitFor();
    await page.goto(`${cluster.url}/tasks/nonsense`);
    await page.getByRole('heading', { name: 'Task not found' }).waitFor();
  });
});
