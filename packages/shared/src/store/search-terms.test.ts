import { expect, test } from '@jest/globals';
import { probesOf, termsOf } from './search-terms.ts';

const isCandidate = (text: string, part: string) =>
  probesOf(part).every((probe) => termsOf(text).some((term) => term.startsWith(probe)));

test.each([
  'Send the invoices',
  'PaymentRetryScheduler.run(user_id)',
  '修复登录页面。𠮷野家',
  'ΟΔΟΣΤΡΩΜΑ οδός Straße',
  'C++ 🚀 v1.2-rc',
])('every part of "%s" leads to it, in any letter case', (text) => {
  const characters = Array.from(text);
  const parts = characters.flatMap((_, start) =>
    characters.slice(start).map((__, more) => characters.slice(start, start + more + 1).join('')),
  );
  const spellings = parts.flatMap((part) => [part, part.toLowerCase(), part.toUpperCase()]);
  expect(spellings.filter((part) => !isCandidate(text, part))).toEqual([]);
});

test('a long word is told from another by either end', () => {
  expect(isCandidate('migration_0041', 'migration_0042')).toBe(false);
  expect(isCandidate('PaymentScheduler', 'InvoiceScheduler')).toBe(false);
});

test('a term that begins another is left out', () => {
  expect(termsOf('Nana, nan')).toEqual(['ANA', 'NANA']);
});
