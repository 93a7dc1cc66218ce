// Real Chromium, for a file's tests. Any page that throws, breaks the Content-Security-Policy or
// calls on another host fails its test.
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import axe from 'axe-core';
import {
  type Browser,
  type BrowserContextOptions,
  chromium,
  type Locator,
  type Page,
} from 'playwright-core';
import which from 'which';
import { type Cluster, TOKEN } from '../support/cluster.ts';
import { describeIf } from '../support/needs.ts';
import { cleanEnv } from '../support/processes.ts';
import { until } from '../support/wait.ts';

// The headless shell is first, since it draws no window around each page, and so is much quicker.
const BROWSERS = [
  'chromium-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
];
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--disable-gpu',
  '--no-first-run',
];
const MISSING = 'No Chromium was found. Install it, or set DEBRIEF_TEST_BROWSER to its path.';

const executablePath =
  process.env.DEBRIEF_TEST_BROWSER ||
  BROWSERS.map((name) => which.sync(name, { nothrow: true })).find((path) => path !== null);

export const describeInBrowser = describeIf(executablePath, MISSING);

export const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };

export function useBrowser(cluster: Cluster) {
  let browser: Browser;
  const faults: string[] = [];

  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: QUIET, env: cleanEnv(cluster.dir) });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  /** A tab in a browser profile of its own. */
  async function newPage(options: BrowserContextOptions = {}) {
    const context = await browser.newContext(options);
    context.setDefaultTimeout(180_000);
    context.on('weberror', (error) => faults.push(String(error.error())));
    context.on('request', (request) => {
      if (!request.url().startsWith('http://127.0.0.1:')) faults.push(`Called ${request.url()}`);
    });
    await context.exposeFunction('reportFault', (fault: string) => faults.push(fault));
    await context.addInitScript(`addEventListener('securitypolicyviolation', (event) =>
      reportFault('CSP: ' + event.violatedDirective + ' ' + event.blockedURI))`);
    return context.newPage();
  }

  /** Follows a sign-in link to `path`. */
  async function open(
    path = '/',
    { url = cluster.url, ...options }: BrowserContextOptions & { url?: string } = {},
  ) {
    const page = await newPage(options);
    await page.goto(`${url}${path}#token=${TOKEN}`);
    await button(page, 'Sign out').waitFor();
    return page;
  }

  return { newPage, open };
}

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) =>
  scope.getByRole('button', { name, exact: true });
export const link = (scope: Scope, name: string) => scope.getByRole('link', { name, exact: true });
export const region = (scope: Scope, name: string) =>
  scope.getByRole('region', { name, exact: true });
export const field = (scope: Scope, label: string) => scope.getByLabel(label, { exact: true });
export const card = (scope: Scope, name: string) =>
  scope.getByRole('article').filter({ hasText: name });

export const statusBecomes = (page: Page, status: string) =>
  region(page, 'Overview').locator('.status', { hasText: status }).waitFor();

export const countBecomes = (locator: Locator, count: number) =>
  until(`${count} of ${String(locator)}`, async () => (await locator.count()) === count);

export const sidewaysScroll = (page: Page) =>
  page.evaluate('document.documentElement.scrollWidth - document.documentElement.clientWidth');

export async function seriousFindings(page: Page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run()');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

/** At 375 px and 1280 px, light and dark, it neither scrolls sideways nor has a serious finding. */
export async function expectAccessible(page: Page) {
  for (const width of [375, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      const faults = [await sidewaysScroll(page), await seriousFindings(page)];
      expect([width, colorScheme, ...faults]).toEqual([width, colorScheme, 0, []]);
    }
  }
}
