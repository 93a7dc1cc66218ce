import { expect, test } from '@jest/globals';
import { tokenConfig } from './forge-token.ts';

const env = { DEBRIEF_FORGE_TOKENS: 'git.test=one,other.test:3000=two' };
const TASK = 'https://git.test/ana/app.git';

test("a token is scoped to its host's origin, and follows no redirect", () => {
  expect(tokenConfig(env, TASK, TASK)).toEqual({
    'http.https://git.test/.extraHeader': `Authorization: Basic ${btoa('x-access-token:one')}`,
    'http.https://git.test/.followRedirects': 'false',
  });
});

test.each([
  ['another host', 'https://git.test.example.org/ana/app.git'],
  ['another port', 'https://other.test:3001/ana/app.git'],
  ['a submodule that names its host without TLS', 'http://git.test/ana/lib.git'],
  ['a URL with credentials of its own', 'https://me:password@git.test/ana/app.git'],
  ['ssh', 'ssh://git@git.test/ana/app.git'],
])('%s gets no token', (_, url) => {
  expect(tokenConfig(env, url, TASK)).toEqual({});
});
