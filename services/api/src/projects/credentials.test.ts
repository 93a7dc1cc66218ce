import { expect, test } from '@jest/globals';
import { withCredentialsOf } from './credentials.ts';

const SHOP = 'https://git.example/shop.git';
const DOCS = 'https://git.example/docs.git';
const as = (user: string, url: string) => url.replace('//', `//${user}:pw@`);

type Urls = Record<string, string>;
const project = (urls: Urls) => ({
  name: 'shop',
  schedules: Object.entries(urls).map(([name, url]) => ({
    name,
    cron: '@daily',
    task: { instructions: 'x', repo: { url } },
  })),
});
const keep = (stored: Urls, sent: Urls) => withCredentialsOf(project(stored), project(sent));

test.each<[string, Urls, Urls, Urls]>([
  ['is renamed', { a: as('ann', SHOP) }, { b: SHOP }, { b: as('ann', SHOP) }],
  [
    'is renamed beside another of the same repository',
    { a: as('ann', SHOP), b: as('bob', SHOP) },
    { c: SHOP, a: SHOP },
    { c: as('bob', SHOP), a: as('ann', SHOP) },
  ],
  [
    'swaps names with another',
    { a: as('ann', SHOP), b: as('bob', DOCS) },
    { b: SHOP, a: DOCS },
    { b: as('ann', SHOP), a: as('bob', DOCS) },
  ],
])('a schedule that %s keeps its credentials', (_, stored, sent, kept) => {
  expect(keep(stored, sent)).toEqual(project(kept));
});

test('credentials go to no other repository, and never replace those that were sent', () => {
  const sent = { a: DOCS, b: as('bob', SHOP) };
  expect(keep({ a: as('ann', SHOP) }, sent)).toEqual(project(sent));
});

test('a schedule that could have been either of two is refused', () => {
  expect(() => keep({ a: as('ann', SHOP), b: as('bob', SHOP) }, { c: SHOP })).toThrow(
    'schedules.0.task.repo.url: could take the credentials of the schedule a or b',
  );
});
