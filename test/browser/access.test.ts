import { beforeAll, expect, test } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { TOKEN } from '../support/cluster.ts';
import { createRepo } from '../support/git.ts';
import {
  ask,
  byRun,
  claudeRecord,
  finalMessage,
  print,
  printRecords,
  shellTask,
} from '../support/shell-agent.ts';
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
import { askingTask, toolCall, toolResult } from './tasks.ts';

const WIDE = 'unbroken'.repeat(30);

describeInBrowser('the page, for everyone', () => {
  const cluster = useCluster();
  const browser = useBrowser(cluster);
  /** Each page, with something that shows once all of it has loaded. */
  const pages = new Map<string, string[]>();

  beforeAll(async () => {
    const summary = `${WIDE}\n\n- [x] [a link](https://example.com)\n\n\`\`\`\n${WIDE}\n\`\`\`\n\n| a | b |\n|-|-|\n| ${WIDE} | ${WIDE} |`;
    const work = printRecords(
      toolCall('t', WIDE, { command: WIDE }),
      toolResult('t', WIDE),
      claudeRecord.text(finalMessage(summary)),
      claudeRecord.result(),
    );
    const script = byRun(ask(WIDE), `echo ${WIDE} > README.md; seq 100 >&2; ${work}`);
    const wide = { name: WIDE, tags: [WIDE], repo: { url: createRepo(cluster.dir) } };
    const worked = await cluster.runTask({
      ...shellTask(script, 'shell-claude'),
      ...wide,
      verify: `seq 100; false ${WIDE}`,
    });
    await cluster.client.answer(worked.id, { answer: WIDE });
    await cluster.waitForTask(worked.id);
    const asking = await cluster.runTask({
      ...shellTask(ask(WIDE.repeat(10), [WIDE, 'No'])),
      ...wide,
    });
    await cluster.runTask(shellTask(print(`Outcome: blocked - ${WIDE}`)));
    await cluster.runTask(shellTask(print('All done.')));

    pages.set('/', ['.option', '[data-status="blocked"] .card', '.badge']);
    pages.set(`/tasks/${asking.id}`, ['.option', '.rows']);
    pages.set(`/tasks/${worked.id}`, ['.diff', '.tool-call', '.rows']);
    pages.set('/new', ['textarea']);
    pages.set('/runners', ['.slots']);
  });

  test.each([
    ['phone', 'light'],
    ['phone', 'dark'],
    ['desktop', 'light'],
    ['desktop', 'dark'],
  ] as const)(
    'on a %s in the %s theme, no page scrolls sideways or has a serious axe-core finding',
    async (device, colorScheme) => {
      const page = await browser.newPage({ colorScheme, ...(device === 'phone' && PHONE) });
      const inspect = async (path: string) =>
        expect([path, await sidewaysScroll(page), await seriousFindings(page)]).toEqual([
          path,
          0,
          [],
        ]);

      await page.goto(cluster.url);
      await field(page, 'Token').fill(TOKEN);
      await inspect('sign-in');
      await button(page, 'Sign in').click();
      await button(page, 'Sign out').waitFor();
      for (const [path, signs] of pages) {
        await page.goto(cluster.url + path);
        for (const sign of signs) await page.locator(sign).first().waitFor();
        if (path === '/new') await page.getByText('More options').click();
        await inspect(path);
      }
    },
  );

  test('the keyboard alone signs in, creates, answers, follows up, pins and signs out', async () => {
    const page = await browser.newPage();
    const type = async (target: Locator, text: string) => {
      await tabTo(page, target);
      await page.keyboard.type(text);
    };
    const press = async (target: Locator) => {
      await tabTo(page, target);
      await page.keyboard.press('Enter');
    };

    await page.goto(cluster.url);
    await type(field(page, 'Token'), `${TOKEN}\n`);
    await press(link(page, 'New task'));
    await tabTo(page, field(page, 'Instructions'));
    await page.keyboard.insertText(askingTask('').instructions);
    await tabTo(page, field(page, 'Agent'));
    await page.keyboard.press('Home');
    await page.keyboard.type('shell');
    expect(await field(page, 'Agent').inputValue()).toBe('shell');
    await type(field(page, 'Name'), 'By keyboard');
    await page.keyboard.press('Control+Enter');
    await statusBecomes(page, 'Waiting on you');
    await press(button(page, 'Postgres'));
    await statusBecomes(page, 'Done');
    await type(field(page, 'Follow-up message'), 'An index too');
    await press(button(page, 'Send follow-up'));
    await page.locator('.task-summary', { hasText: 'Added an index.' }).waitFor();
    await press(button(page, 'Pin'));
    await press(button(page, 'Pin as blocked'));
    await statusBecomes(page, 'Blocked');
    await press(link(page, 'Board'));
    await card(region(page, 'Blocked'), 'By keyboard').waitFor();
    await press(button(page, 'Sign out'));
    await field(page, 'Token').waitFor();
  });
});

async function tabTo(page: Page, target: Locator) {
  await target.waitFor();
  for (let presses = 0; presses < 60; presses += 1) {
    await page.keyboard.press('Tab');
    if ((await target.and(page.locator(':focus-visible')).count()) > 0) return;
  }
  throw new Error(`Tab never reached ${String(target)}`);
}
