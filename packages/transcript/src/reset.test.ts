import { expect, test } from '@jest/globals';
import { findReset } from './reset.ts';

const NOW = new Date('2026-03-28T12:00:00Z');

function resetIn(message: string) {
  const reset = findReset(message, NOW);
  return reset && new Date(reset).toISOString().replace('.000', '');
}

test.each([
  ['Claude AI usage limit reached|1774713600', '2026-03-28T16:00:00Z'],
  ["You've hit your limit · resets 3pm (Europe/Paris)", '2026-03-28T14:00:00Z'],
  // Tomorrow there, and summer time by then.
  ["You've hit your limit · resets 9am (Europe/Paris)", '2026-03-29T07:00:00Z'],
  ['Limit reached · resets 12:30am (Asia/Kolkata)', '2026-03-28T19:00:00Z'],
  ['Your limit will reset at 12pm (UTC).', '2026-03-28T12:00:00Z'],
  ['Weekly limit reached · resets Apr 2, 11am (America/New_York)', '2026-04-02T15:00:00Z'],
  ['Weekly limit reached · resets Jan 2 at 17:00 (UTC)', '2027-01-02T17:00:00Z'],
  ['Try again in 2 days 3 hours 5 minutes.', '2026-03-30T15:05:00Z'],
  ['Rate limit reached. Please try again in 250ms.', '2026-03-28T12:00:00.250Z'],
  ['Please wait and try again later.\nPlease retry in 41.5s.', '2026-03-28T12:00:41.500Z'],
  ['Your quota will reset after 1h2m3s.', '2026-03-28T13:02:03Z'],
  ['Limit resets at 2026-04-01T02:00:00+02:00', '2026-04-01T00:00:00Z'],
  ['You will regain access on 2026-04-01 at 00:00 UTC.', '2026-04-01T00:00:00Z'],
  ['Please try again later.', undefined],
  ['exceeded retry limit, last status: 429', undefined],
  ['resets 3pm (Nowhere/Land)', undefined],
])('%j resets at %s', (message, time) => {
  expect(resetIn(message)).toBe(time);
});

test("a time with no zone is on this machine's clock", () => {
  const reset = findReset('or try again at Apr 3rd, 2026 2:42 PM.', NOW);
  expect(reset).toBe(new Date(2026, 3, 3, 14, 42).getTime());
});
