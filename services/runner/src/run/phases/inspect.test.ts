import { expect, test } from '@jest/globals';
import { flagsOf, protectedBy } from './inspect.ts';

test.each([
  ['test/**', ['test/a.js', 'test/deep/.hidden', 'test/ü b.js'], ['tests/a.js', 'src/test/a.js']],
  ['test', ['test', 'test/a.js'], ['testing.js']],
  ['./test/', ['test/a.js'], ['a.js']],
  ['.', ['a.js', 'src/a.js'], []],
  ['*.lock', ['yarn.lock'], ['app/yarn.lock']],
  ['**/*.{test,spec}.ts', ['a.test.ts', 'src/b.spec.ts'], ['a.ts']],
  ['app/(auth)/\\[id\\]/*', ['app/(auth)/[id]/page.tsx'], ['app/auth/i/page.tsx']],
])('%s protects %j, and not %j', (glob, inside, outside) => {
  expect([...inside, ...outside].filter(protectedBy([glob]))).toEqual(inside);
});

const removes = (path: string, movedTo?: string) =>
  flagsOf([{ path, deleted: true, movedTo }]).length > 0;

test('a deleted test is told by the conventions of common languages', () => {
  const tests = [
    'test/a.js',
    'src/__tests__/a.js',
    'a.test.tsx',
    'a_test.go',
    'test_a.py',
    'a_spec.rb',
    'src/ATest.java',
    'app/tests.py',
    'test.sh',
  ];
  const others = [
    'latest.js',
    'src/contest.py',
    'test/README.md',
    'openapi.spec.yaml',
    'Contest.java',
  ];
  expect([...tests, ...others].filter((path) => removes(path))).toEqual(tests);
});

test('a test that moved is removed only if it is no longer a test', () => {
  expect([removes('a.test.js', 'src/a.test.js'), removes('a.test.js', 'a.test.js.bak')]).toEqual([
    false,
    true,
  ]);
});
