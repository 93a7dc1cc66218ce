import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import type { Route } from 'playwright-core';
import { TOKEN } from '../support/cluster.ts';
import {
  claudeRecord,
  finish,
  printRecords,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';
import { button, card, describeInBrowser, field, link, region, useBrowser } from './browser.ts';
import { askingTask, finishingTask, toolCall, toolResult } from './tasks.ts';

describeInBrowser('the page, at scale', () => {
  const cluster = useCluster();
  const browser = useBrowser(cluster);

  test('10,000 tasks are counted, paged and searched, with at most 100 cards in a column', async () => {
    const { id } = await cluster.runTask(finishingTask('The original'));
    const tasks = cluster.db.collection<{ _id: string }>('tasks');
    const original = await tasks.findOne({ _id: id });
    await tasks.insertMany(
      Array.from({ length: 9999 }, (_, i) => {
        const _id = i.toString(16).padStart(16, '0');
        const time = new Date(Date.UTC(2020, 0, 1) - i * 1000).toISOString();
        return {
          ...original,
          _id,
          name: `Copy n${i + 1}`,
          position: `${time}/${_id}`,
          updated_at: time,
        };
      }),
    );

    const page = await browser.open('/');
    const done = region(page, 'Done');
    await done.getByText('10,000').waitFor();
    expect(await done.getByRole('article').count()).toBe(25);
    for (let pages = 2; pages <= 6; pages += 1) {
      await button(done, 'Show more').click();
      await link(done, `Copy n${pages * 25 - 1}`).waitFor();
    }
    expect(await done.getByRole('heading', { level: 3 }).allInnerTexts()).toEqual(
      Array.from({ length: 100 }, (_, i) => `Copy n${i + 50}`),
    );
    await button(done, 'Show newer').click();
    await link(done, 'Copy n25').waitFor();

    await cluster.client.createTask(askingTask('Still live'));
    await card(region(page, 'Waiting on you'), 'Still live').waitFor();
    await field(page, 'Search tasks').fill('copy');
    await done.getByText('9,999', { exact: true }).waitFor();
    await field(page, 'Search tasks').fill('n9999');
    await link(done, 'Copy n9999').waitFor();
  });

  test('a refresh of the board does not undo a press of "Show more"', async () => {
    for (let i = 1; i <= 26; i += 1) {
      await cluster.client.createTask({ instructions: `Idle n${i}`, tags: ['idle'], needs: ['x'] });
    }
    const page = await browser.newPage();
    const hold = async (url: RegExp) => {
      const held: Route[] = [];
      await page.route(url, (route) => void held.push(route));
      return () => until(`a request for ${String(url)}`, () => held.shift());
    };
    const nextForBlocked = await hold(/api\/tasks\?.*status=blocked/);
    const nextForPage = await hold(/api\/tasks\?.*cursor=/);
    const streaming = page.waitForResponse(/api\/events/);
    await page.goto(`${cluster.url}/?tag=idle#token=${TOKEN}`);

    // The stream's start brings a refresh, which waits for the Blocked column's first reply.
    const first = await nextForBlocked();
    await streaming;
    await button(page, 'Show more').click();
    const more = await nextForPage();
    await first.continue();
    // The refresh has now reloaded the columns, while the next page is still on its way.
    await (await nextForBlocked()).continue();
    await more.continue();
    await link(page, 'Idle n1').waitFor();
  });

  test('a run of 50,000 events is read from either end, with few rows drawn', async () => {
    const [log, gate] = [join(cluster.dir, 'long.jsonl'), join(cluster.dir, 'gate')];
    const records = Array.from({ length: 12_500 }, (_, i) => [
      claudeRecord.text(`Step ${i + 1} begins`),
      toolCall(`t${i}`, 'Bash', { command: `make part${i + 1}` }),
      toolResult(`t${i}`, `built ${i + 1}`),
      claudeRecord.text(`Step ${i + 1} ends`),
    ]).flat();
    await writeFile(log, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
    const ending = printRecords(claudeRecord.text('The last word'), claudeRecord.result());
    const { id } = await cluster.client.createTask(
      shellTask(`cat ${log}; ${waitForFile(gate)}; ${ending}`, 'shell-claude'),
    );

    const page = await browser.open(`/tasks/${id}`);
    const output = region(page, 'Agent output');
    await output.getByText('Step 12500 ends').waitFor();
    expect(await page.locator('*').count()).toBeLessThan(1000);

    await output.press('Home');
    await output.getByText('make part1', { exact: true }).click();
    await writeFile(gate, '');
    await cluster.waitForTask(id);
    await region(page, 'Runs').getByText('Ended normally').waitFor();
    // New events leave a reader who has scrolled away where they are.
    expect(await output.getByText('built 1', { exact: true }).isVisible()).toBe(true);
    await button(page, 'Jump to latest').click();
    await output.getByText('The last word').waitFor();
  });

  test('a diff of 500 files lists and counts them all, behind a huge one, with few lines drawn', async () => {
    const { id } = await cluster.runTask(
      shellTask(
        `echo small > a.txt; seq 500000 > b.txt; for i in $(seq 498); do seq 50 > f$i.txt; done; ${finish()}`,
      ),
    );
    const page = await browser.open(`/tasks/${id}`);
    await page.getByText('500 files +524,901 −0').waitFor();
    expect(await page.locator('.diff-line').count()).toBeLessThan(1000);
    const files = page.getByRole('navigation', { name: 'Changed files' });
    await files.getByText('f99.txt', { exact: true }).click();
    await button(page, 'Comment on f99.txt:50').waitFor();
  });
});
