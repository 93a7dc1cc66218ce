import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { TOKEN } from '../support/cluster.ts';
import { createRepo } from '../support/git.ts';
import { finish, shellTask } from '../support/shell-agent.ts';
import { tokenFor } from '../support/tokens.ts';
import { useCluster } from '../support/use-cluster.ts';
import {
  button,
  describeInBrowser,
  expectAccessible,
  field,
  link,
  region,
  statusBecomes,
  useBrowser,
} from './browser.ts';

const LISTS_FILES = shellTask(`cd "$DEBRIEF_ATTACHMENTS"; grep . -H *; ${finish()}`);

const beside = (page: Page, label: string) => field(page, label).locator('..').getByRole('alert');
const files = (page: Page) => page.getByRole('list', { name: 'Attached files' });

async function fill(page: Page, texts: Record<string, string>) {
  for (const [label, text] of Object.entries(texts)) await field(page, label).fill(text);
}

async function pick(page: Page, path: string) {
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    button(page, 'Attach files').click(),
  ]);
  await chooser.setFiles(path);
}

/** Pastes or drops a file whose content is its name. */
async function hand(target: Locator, how: 'paste' | 'drop', name: string) {
  await target.focus();
  await target.page().evaluate(`{
    const data = new DataTransfer();
    data.items.add(new File(['${name}'], '${name}'));
    const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    const Kind = '${how}' === 'paste' ? ClipboardEvent : DragEvent;
    document.activeElement.dispatchEvent(new Kind('${how}', init));
  }`);
}

describeInBrowser('a new task', () => {
  const cluster = useCluster();
  const browser = useBrowser(cluster);

  async function create(page: Page) {
    await button(page, 'Create task').click();
    await region(page, 'Overview').waitFor();
    return cluster.client.getTask(page.url().slice(-16));
  }

  test('the form puts each error beside its field, even a folded one, and keeps what was typed', async () => {
    const page = await browser.open('/new');
    await field(page, 'Agent').selectOption('claude');
    await field(page, 'Instructions').fill('Tidy up');
    await field(page, 'Model').fill('--help');
    await page.getByText('More options').click();
    await field(page, 'Depends on').fill('nonsense');
    await page.getByText('More options').click();
    await button(page, 'Create task').click();

    await beside(page, 'Model').getByText('must not start with a dash').waitFor();
    await beside(page, 'Depends on').getByText('is not a task id').waitFor();
    expect(await page.locator(':focus').getAttribute('name')).toBe('agent.model');
    await button(page, 'Discard').click();
    expect(await field(page, 'Instructions').inputValue()).toBe('');
    await button(page, 'Undo').click();
    expect(await field(page, 'Instructions').inputValue()).toBe('Tidy up');
  });

  test('every field can be set, as people write it, and outlasts a reload, Back and a sign-in', async () => {
    const parent = await cluster.client.createTask({ instructions: 'No runner has its agent.' });
    const page = await browser.open('/new', { timezoneId: 'Europe/Berlin' });
    await field(page, 'Agent').selectOption('claude');
    await page.getByText('More options').click();
    for (const box of await page.getByRole('checkbox').all()) await box.check();
    await field(page, 'Priority').selectOption('high');
    await field(page, 'Forge').selectOption('gitea');
    await fill(page, {
      Instructions: 'Everything',
      Model: 'opus',
      Repository: 'http://127.0.0.1:9/team/shop.git',
      Ref: 'v1',
      Name: 'All of it',
      Tags: 'one, two',
      'Verify command': 'npm test',
      'Budget in USD': '2,50',
      'Max turns': '9',
      Fallback: 'claude:haiku',
      'Allowed tools': 'Bash(cut -d, -f1 *), Read',
      'System prompt': 'Be brief',
      'Setup command': 'npm ci',
      'Retries after a failed check': '2',
      Nudges: '1',
      'Protected paths': '*.{js,ts}, test/**',
      'Result schema': '{"type": "object"}',
      Reviewer: 'codex',
      "Reviewer's model": 'large',
      'Review rounds': '3',
      'What else to review': 'The docs',
      Branch: 'work',
      'Target branch': 'main',
      Folder: 'app',
      'Not before': '2099-01-01T22:00',
      Timeout: '1h 30m',
      'Max attempts': '4',
      'Depends on': parent.id,
      'Runner labels': 'gpu',
      'Allowed hosts': 'example.org',
      Metadata: 'ticket=A=1',
    });
    await field(page, 'Tags').press('Enter');
    await expectAccessible(page);

    await page.reload();
    await link(page, 'Board').click();
    await page.goBack();
    await page.context().clearCookies();
    await page.reload();
    await field(page, 'Token').fill(TOKEN);
    await button(page, 'Sign in').click();
    await field(page, 'Timeout').waitFor();
    expect((await cluster.client.listTasks({ q: 'Everything' })).data).toEqual([]);

    const task = await create(page);
    expect(task).toMatchObject({
      instructions: 'Everything',
      name: 'All of it',
      tags: ['one', 'two'],
      metadata: { ticket: 'A=1' },
      agent: {
        type: 'claude',
        model: 'opus',
        max_budget_usd: 2.5,
        max_turns: 9,
        fallback: [{ type: 'claude', model: 'haiku' }],
        allowed_tools: ['Bash(cut -d, -f1 *)', 'Read'],
        system_prompt: 'Be brief',
      },
      repo: {
        url: 'http://127.0.0.1:9/team/shop.git',
        ref: 'v1',
        branch: 'work',
        target: 'main',
        dir: 'app',
        push: true,
        pull_request: true,
        forge: 'gitea',
      },
      setup: 'npm ci',
      verify: 'npm test',
      verify_retries: 2,
      nudges: 1,
      protect: ['*.{js,ts}', 'test/**'],
      review: { type: 'codex', model: 'large', rounds: 3, instructions: 'The docs' },
      auto_merge: true,
      result_schema: { type: 'object' },
      priority: 'high',
      not_before: '2099-01-01T21:00:00.000Z',
      timeout_seconds: 5400,
      max_attempts: 4,
      depends_on: [parent.id],
      needs: ['gpu'],
      sandbox: { allow_hosts: ['example.org'] },
    });

    await link(page, 'Duplicate').click();
    const copy = await create(page);
    const { id, url, rev, created_at, updated_at } = copy;
    const repo = { ...task.repo, branch: undefined };
    expect(copy).toEqual({ ...task, repo, id, url, rev, created_at, updated_at });
    await link(page, 'New task').click();
    expect(await field(page, 'Instructions').inputValue()).toBe('');
  });

  test('a budget that codex cannot keep is named, and so is what cannot be read', async () => {
    const page = await browser.open('/new');
    await field(page, 'Agent').selectOption('claude');
    await page.getByText('More options').click();
    await fill(page, { Instructions: 'Thrifty', 'Budget in USD': '$5', Timeout: 'soon' });
    await field(page, 'Agent').selectOption('codex');
    await beside(page, 'Budget in USD').getByText('codex cannot honour it').waitFor();
    await button(page, 'Create task').click();
    await beside(page, 'Timeout').getByText('must be a time, such as').waitFor();
    await expectAccessible(page);

    await field(page, 'Timeout').fill('');
    await field(page, 'Not before').pressSequentially('0101');
    await button(page, 'Create task').click();
    await beside(page, 'Not before').getByText('needs both a date and a time').waitFor();
    await page.reload();
    const refused = page.waitForResponse('**/api/tasks');
    await button(page, 'Create task').click();
    expect((await refused).status()).toBe(400);

    await field(page, 'Agent').selectOption('claude');
    expect((await create(page)).agent).toEqual({ type: 'claude', max_budget_usd: 5 });
  });

  test('a double click, or a lost reply and a reload, makes one task; an edit since is told', async () => {
    const page = await browser.open('/new');
    const count = async (q: string) => (await cluster.client.listTasks({ q })).data.length;
    async function loseReply(instructions: string) {
      await page.goto(`${cluster.url}/new`);
      await page.route('**/api/tasks', (route) => route.fetch().then(() => route.abort()), {
        times: 1,
      });
      await field(page, 'Instructions').fill(instructions);
      await button(page, 'Create task').click();
      await page.getByRole('alert').getByText('Cannot reach Debrief').waitFor();
      await page.reload();
    }

    await field(page, 'Instructions').fill('Clickedtwice');
    await page.evaluate('for (const _ of [1, 2]) document.querySelector("form").requestSubmit()');
    await region(page, 'Overview').waitFor();
    await loseReply('Exactlyonce');
    await create(page);
    await loseReply('Editedsince');
    await field(page, 'Name').fill('Second thoughts');
    await button(page, 'Create task').click();
    await link(page.getByRole('alert'), 'create a task').waitFor();
    expect(await Promise.all(['Clickedtwice', 'Exactlyonce', 'Editedsince'].map(count))).toEqual([
      1, 1, 1,
    ]);
    expect((await create(page)).name).toBe('Second thoughts');
  });

  test('a mistyped repository is corrected on the task', async () => {
    const url = createRepo(cluster.dir);
    const { id } = await cluster.runTask({
      ...shellTask(finish()),
      repo: { url: `${url}-typo` },
      max_attempts: 1,
    });
    const page = await browser.open(`/tasks/${id}`);
    await button(page, 'Retry with…').click();
    await field(page, 'Repository').fill(url);
    await button(page, 'Retry task').click();
    await statusBecomes(page, 'Done');
  });

  test('files are picked, pasted and dropped, outlast a reload, and reach the agent', async () => {
    const [picked, huge] = [join(cluster.dir, 'picked.txt'), join(cluster.dir, 'huge.bin')];
    await writeFile(picked, 'from the disk');
    await writeFile(huge, Buffer.alloc(25 * 1024 * 1024 + 1));
    const page = await browser.open('/new');
    await field(page, 'Instructions').fill(LISTS_FILES.instructions);
    await field(page, 'Agent').selectOption('shell');
    await pick(page, picked);
    await hand(field(page, 'Instructions'), 'paste', 'pasted.png');
    await hand(field(page, 'Name'), 'drop', 'dropped.log');
    await pick(page, huge);
    await files(page).getByText('over the limit of 25 MB').waitFor();
    await files(page)
      .getByText(/^1\d bytes$/)
      .nth(2)
      .waitFor();
    await page.route('**/api/files*', () => {}, { times: 1 });
    await hand(field(page, 'Name'), 'drop', 'slow.zip');
    await files(page).getByText('Uploading…').waitFor();
    await expectAccessible(page);

    await page.reload();
    await files(page)
      .getByRole('listitem')
      .filter({ hasText: 'slow.zip' })
      .getByText('Not attached.')
      .waitFor();
    await button(page, 'Remove huge.bin').click();
    expect(await button(page, 'Create task').isDisabled()).toBe(true);
    await button(page, 'Remove slow.zip').click();
    const { id } = await create(page);
    await statusBecomes(page, 'Done');
    const log = async () => (await cluster.client.getLog(id)).text();
    expect(await log()).toContain(
      'dropped.log:dropped.log\npasted.png:pasted.png\npicked.txt:from the disk\n',
    );

    await field(page, 'Follow-up message').fill('And these');
    await hand(field(page, 'Follow-up message'), 'paste', 'later.png');
    await hand(field(page, 'Follow-up message'), 'drop', 'stale.png');
    await files(page).getByText('9 bytes').nth(1).waitFor();
    await page.reload();
    await cluster.db.collection('uploads').deleteOne({ name: 'stale.png' });
    await button(page, 'Send follow-up').click();
    await files(page).getByText('Its upload has expired').waitFor();
    await expectAccessible(page);
    await button(page, 'Remove stale.png').click();
    await button(page, 'Send follow-up').click();
    await files(page).waitFor({ state: 'detached' });
    await cluster.waitForTask(id);
    expect(await log()).toContain('later.png:later.png\n');
  });

  // Last, since the tests above are of a Debrief with no projects.
  test('with a project it is one box and a button, and a member gets only their fields', async () => {
    const agent = { type: 'claude', max_budget_usd: 3 };
    const repo = { url: createRepo(cluster.dir), push: true };
    const defaults = { agent, repo, verify: 'npm test', sandbox: { allow_hosts: ['example.org'] } };
    await cluster.client.putProject('blog', {});
    await cluster.client.putProject('shop', { defaults });
    const page = await browser.open('/new');
    await field(page, 'Project').selectOption('shop');
    await field(page, 'Instructions').fill('Raise the rate');
    expect(await page.getByRole('textbox').count()).toBe(1);
    await page.getByText('checked by npm test · sandboxed').waitFor();
    await expectAccessible(page);
    const { id, ...created } = await create(page);
    expect(created).toMatchObject({ project: 'shop', ...defaults });
    await cluster.client.cancel(id);
    await button(page, 'Retry with…').click();
    await fill(page, { 'More hosts to allow': 'a.example, b.example', 'Budget in USD': '$4' });
    await button(page, 'Retry task').click();
    expect(await cluster.waitForTask(id, ({ state }) => state === 'queued')).toMatchObject({
      agent: { max_budget_usd: 4 },
      sandbox: { allow_hosts: ['example.org', 'a.example', 'b.example'] },
    });

    await page.goto(`${cluster.url}/new`);
    expect(await field(page, 'Project').inputValue()).toBe('shop');
    await field(page, 'Instructions').fill('Keep it here');
    await page.getByText('More options').click();
    await field(page, 'Agent').selectOption('codex');
    await page.getByText("cannot keep to the project's budget of $3").waitFor();
    await field(page, "Push the task's branch when a run ends").uncheck();
    await page.getByText('More options').click();
    await page.getByText('Set: Agent, Push').waitFor();
    expect(await create(page)).toMatchObject({ agent: { type: 'codex' }, repo: { push: false } });

    await cluster.client.putProject('blog', { defaults: { repo, review: { rounds: 1 } } });
    await page.goto(`${cluster.url}/new?project=blog`);
    await field(page, 'Instructions').fill('Too small to review');
    await page.getByText('More options').click();
    await field(page, 'Have a second agent review the work').uncheck();
    expect(await create(page)).not.toHaveProperty('review');

    const member = await tokenFor(cluster, 'member', ['shop']);
    await page.goto(`${cluster.url}/new#token=${member.secret}`);
    await page.getByText(member.name).waitFor();
    await link(page, 'Projects').click();
    await link(page, 'Start a task').click();
    await page.getByText('More options').click();
    expect(await field(page, 'Project').locator('option').allInnerTexts()).toEqual(['shop']);
    expect((await page.locator('form label').allInnerTexts()).join(', ')).toBe(
      'Project, Instructions, Agent, Model, Name, Tags, Priority, Not before, Depends on, Start from, Metadata',
    );
    await field(page, 'Instructions').fill('From a member');
    expect(await create(page)).toMatchObject({ created_by: member.name, ...defaults });
  });
});
