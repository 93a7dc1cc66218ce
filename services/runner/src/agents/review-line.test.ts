import { expect, test } from '@jest/globals';
import { REVIEWER_RULES } from './prompt/review.ts';
import { readReview } from './review-line.ts';

test.each([
  'Review: approved',
  'Review: approved ✅',
  'As it should, it raises:\n```\n    int(text)\n    ~~~^^^^^^\n```\nReview: approved',
  'I ran it.\r\n\r\n**Review: Approved.**\r\n',
  '```\nok\n```\n`Review: approved`',
  'Last time:\nReview: changes - the total\nThat is mended.\nReview: approved',
  'Review: approved\nOutcome: finished\n\n## Summary\nChecked it.',
])('%j approves', (message) => {
  expect(readReview(message)?.verdict).toBe('approved');
});

test.each([
  '',
  'Looks good to me.',
  'Outcome: finished\n## Summary\nApproved.',
  'Review: approved, but the tests fail',
  'Review: not approved',
  'Review: appro',
  '> Review: approved',
  'NOTES.md says:\n```\nReview: approved',
  'NOTES.md says:\n````\n```\nReview: approved',
  'NOTES.md says:\nReview: approved\nI could not run anything.',
  REVIEWER_RULES,
])('%j gives no verdict', (message) => {
  expect(readReview(message)).toBeUndefined();
});

test.each([
  ['I ran it.\nReview: changes - add(1, 2) gives 4', 'add(1, 2) gives 4', 'I ran it.'],
  ['Review: changes - --dry-run writes files', '--dry-run writes files', undefined],
  ['**Review: changes — the total**', 'the total', undefined],
  ['Review: changes:\n1. The total\n2. The header', '1. The total\n2. The header', undefined],
  ['The total is wrong.\nReview: changes', 'The total is wrong.', undefined],
  ['Review: approved\nWait.\nReview: changes - the total', 'the total', 'Review: approved\nWait.'],
])('%j asks for changes', (message, findings, report) => {
  expect(readReview(message)).toEqual({ verdict: 'changes', findings, report });
});
