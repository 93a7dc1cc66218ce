import { expect, test } from '@jest/globals';
import { findTimingFault, nextTick } from './cron.ts';

const NEW_YORK = 'America/New_York';

/** The ticks that an API takes if it looks only every `minutes`, as when it keeps being down. */
function ticksSeen(cron: string, from: string, hours: number, minutes: number) {
  const timing = { cron, timezone: NEW_YORK };
  const start = Date.parse(from);
  const ticks = [];
  let next = nextTick(timing, new Date(start));
  for (let now = start; now <= start + hours * 3_600_000; now += minutes * 60_000) {
    if (next.getTime() > now) continue;
    ticks.push(next.toISOString().slice(5, 16));
    next = nextTick(timing, new Date(now), next);
  }
  return ticks;
}

test.each([1, 7, 53, 74, 190])(
  'a change of the clocks loses and repeats no tick, seen every %i minutes',
  (minutes) => {
    // 02:30 does not exist on 8 March, and 01:30 comes twice on 1 November.
    expect(ticksSeen('30 2 * * *', '2026-03-07T00:00Z', 72, minutes)).toEqual([
      '03-07T07:30',
      '03-08T07:30',
      '03-09T06:30',
    ]);
    expect(ticksSeen('30 1 * * *', '2026-10-31T00:00Z', 72, minutes)).toEqual([
      '10-31T05:30',
      '11-01T05:30',
      '11-02T06:30',
    ]);
  },
);

test('an hourly schedule ticks in both of the hours that are called 01:00', () => {
  expect(ticksSeen('0 * * * *', '2026-11-01T04:30Z', 3, 1)).toEqual([
    '11-01T05:00',
    '11-01T06:00',
    '11-01T07:00',
  ]);
});

test('after a year of downtime the next tick is in the future', () => {
  const next = nextTick(
    { cron: '* * * * *' },
    new Date('2027-01-01T00:00:30Z'),
    new Date('2026-01-01'),
  );
  expect(next.toISOString()).toBe('2027-01-01T00:01:00.000Z');
});

test.each(['', '0 3 *', 'every day at three am', '61 * * * *', '0 0 30 2 *', '@sometimes'])(
  'refuses the line %j by name',
  (cron) => {
    expect(findTimingFault({ cron })).toEqual({
      field: 'cron',
      message: expect.stringContaining(JSON.stringify(cron)),
    });
  },
);

test.each(['0 3 * * MON-FRI', ' 0  3 * * * ', '@daily', '*/5 * * * * *', '0 0 29 2 *'])(
  'takes %j',
  (cron) => {
    expect(findTimingFault({ cron, timezone: 'Europe/Berlin' })).toBeUndefined();
  },
);
