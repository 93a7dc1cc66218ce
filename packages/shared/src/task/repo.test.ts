import { expect, test } from '@jest/globals';
import { credentialsIn, refSchema, repoUrlSchema, withoutCredentials } from './repo.ts';

test.each([
  'https://example.com/a/b.git',
  'https://user:p%40ss@example.com/a.git',
  'ssh://git@example.com:2222/a.git',
  'git@example.com:a/b.git',
  'git://example.com/a',
  'file:///srv/a.git',
  '/srv/my repo',
])('%s is a repository', (url) => {
  expect(repoUrlSchema.safeParse(url).success).toBe(true);
});

test.each([
  '--upload-pack=touch x',
  'ext::sh -c id',
  'ext::id',
  'fd::3',
  'ssh://-oProxyCommand=id/a',
  'ssh://git@-oProxyCommand=id/a',
  'git@-host:a',
  'host:-option',
  'ftp://example.com/a',
  'https://user:pass/word@example.com/a',
  'relative/path',
  'https://example.com/a\nb',
])('%j is refused as a URL', (url) => {
  expect(repoUrlSchema.safeParse(url).success).toBe(false);
});

test.each(['--output=x', '+main', 'a:b', 'a b', 'main~1', 'a..b', '@{-1}', '*', ''])(
  '%j is refused as a ref',
  (ref) => {
    expect(refSchema.safeParse(ref).success).toBe(false);
  },
);

test.each([
  ['https://user:secret@example.com/a', 'https://example.com/a', ['user:secret', 'secret']],
  ['https://token@example.com/a@b', 'https://example.com/a@b', ['token']],
  ['ssh://git:secret@example.com/a', 'ssh://git@example.com/a', ['git:secret', 'secret']],
  ['ssh://git@example.com/a', 'ssh://git@example.com/a', []],
])('the credentials of %s are told from the rest', (url, shown, secrets) => {
  expect([withoutCredentials(url), credentialsIn(url)]).toEqual([shown, secrets]);
});
