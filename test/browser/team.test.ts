import { createClient } from '@debrief/shared/client';
import { expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { claudeRecord, finalMessage, printRecords, shellTask } from '../support/shell-agent.ts';
import { tokenFor } from '../support/tokens.ts';
import { useCluster } from '../support/use-cluster.ts';
import {
  button,
  card,
  describeInBrowser,
  expectAccessible,
  field,
  link,
  region,
  useBrowser,
} from './browser.ts';
import { askingTask } from './tasks.ts';

describeInBrowser('projects, tokens and usage', () => {
  const cluster = useCluster();
  const browser = useBrowser(cluster);
  const namesOf = (page: Page, scope: string, what: string) =>
    page.locator(scope).locator(what).allInnerTexts();
  const spend = (project: string, total_cost_usd: number) =>
    cluster.runTask({
      ...shellTask(
        printRecords(claudeRecord.text(finalMessage()), claudeRecord.result({ total_cost_usd })),
        'shell-claude',
      ),
      project,
    });

  test('a project is created, through mistakes and a reload, and deleted', async () => {
    const page = await browser.open('/projects');
    await link(page, 'New project').click();
    await field(page, 'Name').fill('site');
    await field(page, 'Repository').fill('not a repository');
    await field(page, 'Daily budget (USD)').fill('lots');
    await field(page, 'Have a second agent review the work').check();
    await field(page, 'Verify').fill('npm test');
    await field(page, 'Other defaults').fill('priority: high');
    await button(page, 'Add a schedule').click();
    await field(page, 'Schedule name').fill('yearly');
    await field(page, 'Cron').fill('0 3 29 2 *');
    await field(page, 'Instructions').fill('Update the dependencies');
    await button(page, 'Create project').click();
    await page.getByText('Daily budget (USD): must be an amount').waitFor();
    await field(page, 'Daily budget (USD)').fill('$2,50');
    await button(page, 'Create project').click();
    await page.getByText('Repository: must be an https').waitFor();
    await expectAccessible(page);

    await page.reload();
    await field(page, 'Repository').fill('https://git.example/site.git');
    await button(page, 'Create project').click();
    await region(page, 'site').getByText('$2.50').waitFor();
    await expectAccessible(page);
    expect(await cluster.client.getProject('site')).toEqual({
      name: 'site',
      daily_budget_usd: 2.5,
      defaults: {
        repo: { url: 'https://git.example/site.git' },
        verify: 'npm test',
        review: {},
        priority: 'high',
      },
      schedules: [
        { name: 'yearly', cron: '0 3 29 2 *', task: { instructions: 'Update the dependencies' } },
      ],
    });

    await link(page, 'New project').click();
    await field(page, 'Name').fill('site');
    await button(page, 'Create project').click();
    await page.getByText('a project is already called site').waitFor();
    await button(page, 'Discard changes').click();
    await link(region(page, 'site'), 'Edit').click();
    await button(page, 'Delete').click();
    await button(page, 'Delete project').click();
    await page.getByText('No projects yet.').waitFor();
  });

  test("an edit keeps the project's credentials, and what a colleague changed meanwhile", async () => {
    const repo = { url: 'https://bot:hunter2@git.example/api.git' };
    const defaults = { repo, verify: 'make', sandbox: { allow_hosts: ['a.example'] }, tags: ['x'] };
    await cluster.client.putProject('api', { defaults });
    const page = await browser.open('/projects/api');
    await field(page, 'Verify').fill('make test');
    await field(page, 'Allowed hosts').fill('');
    // The colleague's save comes at the worst moment: after the page's last look at the project.
    let hasSaved = false;
    await page.route('**/api/projects/api?*', async (route) => {
      if (!hasSaved) await cluster.client.putProject('api', { defaults, max_running: 3 });
      hasSaved = true;
      await route.continue();
    });
    await button(page, 'Save project').click();
    await region(page, 'api').getByText('make test').waitFor();
    expect(await page.content()).not.toContain('hunter2');
    expect(await cluster.db.collection('projects').findOne({ name: 'api' })).toEqual(
      expect.objectContaining({
        max_running: 3,
        defaults: { repo, verify: 'make test', sandbox: true, tags: ['x'] },
      }),
    );
  });

  test("a colleague's change to the same field, or to the schedules, is not overwritten unseen", async () => {
    await cluster.client.putProject('both', { defaults: { verify: 'make' } });
    const page = await browser.open('/projects/both');
    await field(page, 'Verify').fill('make mine');
    await button(page, 'Add a schedule').click();
    await button(page, 'Remove this schedule').click();
    const theirs = await cluster.client.putProject('both', {
      defaults: { verify: 'make theirs' },
      schedules: [{ name: 'leap', cron: '0 3 29 2 *', task: { instructions: 'Tidy' } }],
    });
    await page.reload();
    await button(page, 'Save project').click();
    await page.getByText('Verify: someone else has changed this to make theirs.').first().waitFor();
    await page.getByText('schedules: someone else has changed this to leap').waitFor();
    expect(await cluster.client.getProject('both')).toEqual(theirs);
    await button(page, 'Save project').click();
    await region(page, 'both').getByText('make mine').waitFor();
  });

  test('a token is shown once, works, and stops working when it is deleted', async () => {
    await cluster.client.putProject('docs', {});
    const page = await browser.open('/tokens');
    await field(page, 'Name').fill('no spaces');
    await field(page, 'Role').selectOption('member');
    await field(page, 'docs').check();
    await button(page, 'Create token').click();
    await page.getByRole('alert').getByText('Name:').waitFor();
    await expectAccessible(page);
    await field(page, 'Name').fill('helpdesk');
    await button(page, 'Create token').click();
    const secret = await field(page, 'Secret').inputValue();
    await button(page, 'Delete helpdesk').waitFor();
    await expectAccessible(page);
    const client = createClient({ url: cluster.url, token: secret });
    expect(await client.getSession()).toMatchObject({ name: 'helpdesk', role: 'member' });
    expect((await client.listProjects()).data).toEqual([{ name: 'docs' }]);

    await button(page, 'I have copied it').click();
    await field(page, 'Name').waitFor();
    expect(
      [await page.content(), await page.evaluate('JSON.stringify(sessionStorage)')].join(),
    ).not.toContain(secret);
    await button(page, 'Delete helpdesk').click();
    await button(page, 'Delete token').click();
    await page.getByText('None is stored yet.').waitFor();
    await expect(client.getSession()).rejects.toMatchObject({ problem: { status: 401 } });
  });

  test("usage is charted by day and broken down, and a viewer's has only their projects", async () => {
    await Promise.all(['red', 'blue'].map((name) => cluster.client.putProject(name, {})));
    await Promise.all([spend('red', 1.25), spend('red', 0.25), spend('blue', 4)]);
    const rows = async (page: Page) => {
      await link(region(page, 'By project'), 'red').waitFor();
      const table = '[aria-label="Usage by project"] tbody';
      return namesOf(page, table, 'th, td:last-child');
    };
    const page = await browser.open('/usage');
    expect(await rows(page)).toEqual(['blue', '$4.00', 'red', '$1.50']);
    expect(await page.locator('.chart-bars > div').count()).toBe(30);
    await field(page, 'Period').selectOption('7');
    await region(page, 'Cost by day').getByText('$0.79').waitFor();
    expect(await page.locator('.chart-bars > div').count()).toBe(7);
    await page.getByText('Show as a table').click();
    await expectAccessible(page);

    const viewer = await browser.newPage();
    const { secret } = await tokenFor(cluster, 'viewer', ['red']);
    await viewer.goto(`${cluster.url}/usage#token=${secret}`);
    expect(await rows(viewer)).toEqual(['red', '$1.50']);
  });

  test.each([
    ['viewer', ['Board', 'Projects', 'Usage'], []],
    ['member', ['Board', 'New task', 'Projects', 'Usage'], ['Retry', 'Retry with…']],
  ] as const)(
    'a %s sees only what they may use, and is refused nothing',
    async (role, links, actions) => {
      const project = `of-${role}s`;
      await cluster.client.putProject(project, {});
      const open = await cluster.runTask({ ...askingTask('No sandbox'), project });
      const boxed = await cluster.client.createTask({
        ...askingTask('In a sandbox'),
        project,
        sandbox: true,
        needs: ['absent'],
      });
      await cluster.client.cancel(boxed.id);
      const { secret } = await tokenFor(cluster, role, [project]);
      const page = await browser.newPage();
      const refused: string[] = [];
      page.on('response', (reply) => reply.status() === 403 && refused.push(reply.url()));
      const controls = () => namesOf(page, 'main', 'button, textarea, [type="checkbox"]');

      await page.goto(`${cluster.url}/#token=${secret}`);
      await card(page, 'No sandbox').getByText('SQLite').waitFor();
      expect(await namesOf(page, '[aria-label="Main"]', 'a')).toEqual(links);
      expect(await controls()).toEqual([]);
      await page.goto(`${cluster.url}/tasks/${open.id}`);
      await region(page, 'History').getByText('Created by').waitFor();
      expect(await controls()).toEqual([]);
      await page.goto(`${cluster.url}/tasks/${boxed.id}`);
      await region(page, 'History').getByText('Cancelled by').waitFor();
      expect(await region(page, 'Overview').getByRole('button').allInnerTexts()).toEqual(actions);
      await link(page, 'Projects').click();
      await region(page, project).waitFor();
      expect(await namesOf(page, 'main', 'a, button')).toEqual(['Tasks']);
      for (const path of ['/runners', '/tokens', `/projects/${project}`]) {
        await page.goto(cluster.url + path);
        await page.getByText('This page is for admins').waitFor();
      }
      expect(refused).toEqual([]);
    },
  );
});
