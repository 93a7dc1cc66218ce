import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { printable } from './terminal.ts';

test.each([
  ['plain text', 'a\tb\n日本 👩‍💻', 'a\tb\n日本 👩‍💻'],
  ['Windows line ends', 'a\r\nb', 'a\nb'],
  ['colour', '\u001b[1;31mFAIL\u001b[0m', 'FAIL'],
  ['a title sequence', '\u001b]0;hi\u0007', '\\u001b]0;hi\\u0007'],
  ['a line written over', 'bad\rgood', 'bad\\u000dgood'],
  ['an 8-bit control', '\u009b2J', '\\u009b2J'],
  ['a bidi override', 'a\u202eb', 'a\\u202eb'],
  ['a sequence split by a colour', '\u001b\u001b[0m[2J', '\\u001b[2J'],
])('%s is safe to print', (_, text, shown) => {
  expect(printable(text)).toBe(shown);
});

test('printable JSON keeps its value', () => {
  const unit = fc.constantFrom(...'\u001b[0m\r\n\\"\u007f\u009b\u202ea'.split(''));
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      expect(JSON.parse(printable(JSON.stringify(text)))).toBe(text);
    }),
    { seed: 1 },
  );
});
