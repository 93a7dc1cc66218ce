import { expect, test } from '@jest/globals';
import { inert } from './inert.ts';

const BREAK = '\u200b';

test.each([
  ['Thanks @ana and @org/team', 'Thanks @|ana and @|org/team'],
  ['Fixes #12, closes: owner/repo#3', 'Fixes #|12, closes: owner/repo#|3'],
  ['resolves GH-7 and !8', 'resolves GH-|7 and !|8'],
  ['**Fixed** https://github.com/o/r/issues/1', '**Fi|xed** https://github.com/o/r/issues/1'],
  ['&#64;ana, &commat;ana', '&|#|64;ana, &|commat;ana'],
  ['fixes #<!-- -->1 <b>', 'fixes #<|!-- -->1 <|b>'],
])('%s mentions nobody and closes nothing', (text, expected) => {
  expect(inert(text)).toBe(expected.replaceAll('|', BREAK));
  expect(inert(text).replaceAll(BREAK, '')).toBe(text);
});

test('text that a forge does not act on is left as it is', () => {
  const text = '## Fixed the parser!\n- a < b && c, see https://example.com/a#top @ noon';
  expect(inert(text)).toBe(text);
});
