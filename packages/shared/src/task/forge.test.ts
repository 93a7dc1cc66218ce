import { expect, test } from '@jest/globals';
import { forgeTokensSetting } from '../settings/forge-tokens.ts';
import { forgeAddress, type ForgeName } from './forge.ts';

test.each<[string, ForgeName | undefined, string, string]>([
  ['https://github.com/ana/app.git', undefined, 'github.com', 'https://api.github.com'],
  ['git@github.com:ana/app.git', undefined, 'github.com', 'https://api.github.com'],
  ['https://x:secret@GitHub.com/ana/app/', undefined, 'github.com', 'https://api.github.com'],
  ['https://acme.ghe.com/ana/app', 'github', 'acme.ghe.com', 'https://api.acme.ghe.com'],
  ['https://git.test:8443/ana/app', 'github', 'git.test:8443', 'https://git.test:8443/api/v3'],
  [
    'http://git.test:3000/code/ana/app',
    'gitea',
    'git.test:3000',
    'http://git.test:3000/code/api/v1',
  ],
  ['ssh://git@git.test:2222/ana/app.git', 'gitea', 'git.test', 'https://git.test/api/v1'],
])('%s has its API at the right place', (url, forge, host, api) => {
  expect(forgeAddress({ url, forge })).toMatchObject({ host, api, owner: 'ana', name: 'app' });
});

test.each<[string, ForgeName | undefined]>([
  ['/srv/ana/app', 'gitea'],
  ['file:///srv/ana/app', 'github'],
  ['https://github.com.example.org/ana/app', undefined],
  ['https://github.com/app', undefined],
])('%s is on no known forge', (url, forge) => {
  expect(forgeAddress({ url, forge })).toBeUndefined();
});

test('tokens are read as people type them', () => {
  const tokens = forgeTokensSetting.parse(
    ' GitHub.com = one== , git.test:3000=two,a.test:443=three,',
  );
  expect(Object.fromEntries(tokens)).toEqual({
    'github.com': 'one==',
    'git.test:3000': 'two',
    'a.test': 'three',
  });
});

test.each([
  's3cret',
  'https://github.com=s3cret',
  'a.test=s3cret,a.test=s3cret',
  'a.test=s3cret b.test=x',
])('the list %s is refused, without repeating the token', (list) => {
  const { error } = forgeTokensSetting.safeParse(list);
  expect(error?.issues[0]?.message).toMatch(/^entry \d/);
  expect(error?.issues[0]?.message).not.toContain('s3cret');
});
