import { expect, test } from '@jest/globals';
import { resolveUrl } from './submodules.ts';

test.each([
  ['https://me:pw@git.test/ana/app.git', '../lib.git', 'https://me:pw@git.test/ana/lib.git'],
  [
    'https://me:pw@git.test/app.git',
    '../../../other.test/x',
    'https://me:pw@git.test/other.test/x',
  ],
  ['https://me:pw@git.test', './.other.test/x', 'https://me:pw@git.test/.other.test/x'],
  ['https://me:pw@git.test/app.git', 'https://other.test/x', 'https://other.test/x'],
  ['git@git.test:ana/app.git', '../lib.git', 'git@git.test:ana/lib.git'],
  ['file:///srv/app', '../lib', 'file:///srv/lib'],
])("from %s, %s leads the parent's credentials to no other host", (parent, url, resolved) => {
  expect(resolveUrl(parent, url)).toBe(resolved);
});

test.each([
  '/srv/private',
  'file:///srv/private',
  'file://localhost/srv/private',
  'private',
  'ext::true',
])('a repository on a server cannot name %s', (url) => {
  expect(() => resolveUrl('https://git.test/app.git', url)).toThrow('is not an address');
});
