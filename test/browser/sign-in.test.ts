import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import { startCluster, TOKEN } from '../support/cluster.ts';
import { tokenFor } from '../support/tokens.ts';
import { useCluster } from '../support/use-cluster.ts';
import {
  button,
  describeInBrowser,
  expectAccessible,
  field,
  link,
  region,
  useBrowser,
} from './browser.ts';
import { askingTask } from './tasks.ts';

describeInBrowser('signing in', () => {
  const cluster = useCluster();
  const browser = useBrowser(cluster);

  test('the link signs in, and leaves the token nowhere that a script or the history holds', async () => {
    const page = await browser.open('/');
    await page.getByText('No tasks yet.').waitFor();
    expect(page.url()).toBe(`${cluster.url}/`);
    expect(
      await page.evaluate('JSON.stringify([document.cookie, localStorage, sessionStorage])'),
    ).toBe('["",{},{}]');
    await page.reload();
    await region(page, 'Waiting on you').waitFor();
  });

  test('a wrong token is refused in words, and the right one leads to the page asked for', async () => {
    const page = await browser.newPage();
    await page.goto(`${cluster.url}/runners#token=wrong`);
    await page.getByRole('alert').getByText('That token was not accepted').waitFor();
    await field(page, 'Token').fill(` ${TOKEN} `);
    await button(page, 'Sign in').click();
    await page.getByRole('heading', { name: 'Runners' }).waitFor();
  });

  test('a link pasted into an open tab signs it in', async () => {
    const page = await browser.newPage();
    await page.goto(cluster.url);
    await field(page, 'Token').waitFor();
    await page.goto(`${cluster.url}/#token=${TOKEN}`);
    await region(page, 'Waiting on you').waitFor();
  });

  test('signing out kills the cookie, and signs out every tab, streaming or not', async () => {
    const tabs = [await browser.open('/')];
    const context = tabs[0]!.context();
    while (tabs.length < 3) {
      const tab = await context.newPage();
      await tab.goto(cluster.url);
      await button(tab, 'Sign out').waitFor();
      tabs.push(tab);
    }
    const [{ name, value }] = (await context.cookies()) as [{ name: string; value: string }];
    const withCopy = () =>
      fetch(`${cluster.url}/api/session`, { headers: { cookie: `${name}=${value}` } });
    expect((await withCopy()).status).toBe(200);

    await button(tabs[2]!, 'Sign out').click();
    for (const tab of tabs) await field(tab, 'Token').waitFor();
    expect(await context.cookies()).toEqual([]);
    expect((await withCopy()).status).toBe(401);
  });

  test("two people in one browser see neither the other's text nor the other's tasks", async () => {
    const { id } = await cluster.runTask(askingTask('For the first'));
    const second = await tokenFor(cluster, 'viewer', []);
    const page = await browser.open(`/tasks/${id}`);
    await field(page, 'Your answer').fill('Private');
    const other = await page.context().newPage();
    await other.goto(`${cluster.url}/#token=${second.secret}`);

    await page.getByText(`${second.name} has signed in from another tab`).waitFor();
    await expectAccessible(page);
    await button(page, `Continue as ${second.name}`).click();
    await page.getByRole('heading', { name: 'Task not found' }).waitFor();
    expect(await page.content()).not.toMatch(/Private|For the first/);

    // Signing out drops one's own text, and nobody else's.
    async function signOutAndBackIn() {
      await button(page, 'Sign out').click();
      await field(page, 'Token').waitFor();
      await page.goto(`${cluster.url}/tasks/${id}#token=${TOKEN}`);
      return field(page, 'Your answer').inputValue();
    }
    expect(await signOutAndBackIn()).toBe('Private');
    await button(other, 'Continue as tester').waitFor();
    expect(await signOutAndBackIn()).toBe('');
  });

  test('two Debriefs on one host keep their sign-ins apart', async () => {
    const neighbour = await startCluster({ runners: 0, summarizers: 0 });
    try {
      const page = await browser.open('/');
      await page.goto(neighbour.url);
      await field(page, 'Token').fill(TOKEN);
      await button(page, 'Sign in').click();
      await button(page, 'Sign out').click();
      await field(page, 'Token').waitFor();
      await page.goto(cluster.url);
      await button(page, 'Sign out').waitFor();
    } finally {
      await neighbour.stop();
    }
  });

  test('an answer typed before the sign-in lapsed is there after the next one', async () => {
    const { id } = await cluster.runTask(askingTask('Lapse'));
    const page = await browser.open(`/tasks/${id}`);
    await field(page, 'Your answer').fill('MariaDB');
    await page.context().clearCookies();
    await page.evaluate('document.querySelector(".answer-form")?.requestSubmit()');
    await field(page, 'Token').fill(TOKEN);
    await button(page, 'Sign in').click();
    expect(await field(page, 'Your answer').inputValue()).toBe('MariaDB');
  });

  test('the queue dashboard opens with the same sign-in', async () => {
    const page = await browser.open('/runners');
    await link(page, 'Queue dashboard').click();
    await page.getByText('summaries').first().waitFor();
    expect(page.url()).toContain('/admin/queues');
  });

  test('the queue dashboard asks a stranger to sign in, and then opens', async () => {
    const page = await browser.newPage();
    await page.goto(`${cluster.url}/admin/queues/queue/summaries`);
    await field(page, 'Token').fill(TOKEN);
    await button(page, 'Sign in').click();
    await page.waitForURL(`${cluster.url}/admin/queues/queue/summaries*`);
  });

  test('a page on another port gets nothing out of the cookie', async () => {
    const { id } = await cluster.runTask(askingTask('Not for strangers'));
    const other = createServer((_, response) =>
      response.setHeader('content-type', 'text/html').end('<p>Elsewhere'),
    );
    await once(other.listen(0, '127.0.0.1'), 'listening');
    const page = await browser.open('/');
    try {
      // Cookies ignore ports, so the browser does send it: the API has to refuse.
      for (const [method, path] of [
        ['POST', `/api/tasks/${id}/cancel`],
        ['POST', '/admin/queues/api/queues/summaries/add'],
      ]) {
        await page.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}`);
        const replied = page.waitForResponse(cluster.url + path);
        await page.setContent(
          `<form method="${method}" action="${cluster.url}${path}"><button>Go</button></form>`,
        );
        await button(page, 'Go').click();
        const response = await replied;
        expect(await response.request().headerValue('cookie')).toBeTruthy();
        expect([path, response.status()]).toEqual([path, 403]);
      }
    } finally {
      other.close().closeAllConnections();
    }
    expect((await cluster.client.getTask(id)).state).toBe('awaiting_answer');
  });
});
