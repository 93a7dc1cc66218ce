import type { Schedule } from '@debrief/shared/project';
import { messageOf } from '@debrief/shared/util';
import { type CronExpression, CronExpressionParser } from 'cron-parser';
import type { FieldError } from '../http/problem.ts';

export type Timing = Pick<Schedule, 'cron' | 'timezone'>;

/** The parser would fill in the missing fields of `0 3 *`, from the left. */
const WHOLE_LINE = /^(?:@\w+|\S+(?:\s+\S+){4,5})$/;
const TICKS_COUNTED = 1000;

function parse({ cron, timezone = 'UTC' }: Timing, currentDate: Date): CronExpression {
  // With no seed, `H` would stand for another minute each time.
  return CronExpressionParser.parse(cron.trim(), { tz: timezone, currentDate, hashSeed: cron });
}

/**
 * The first tick after `now`, counting on from `last`. Counted from `now` itself, 01:30 would come
 * twice on the night that the clocks go back, for an API that started between the two.
 */
export function nextTick(timing: Timing, now: Date, last = now): Date {
  const ticks = parse(timing, last);
  for (let counted = 0; counted < TICKS_COUNTED; counted += 1) {
    const tick = ticks.next().toDate();
    if (tick > now) return tick;
  }
  return parse(timing, now).next().toDate();
}

export function findTimingFault(timing: Timing): FieldError | undefined {
  const { cron, timezone = 'UTC' } = timing;
  try {
    Intl.DateTimeFormat('en', { timeZone: timezone });
  } catch {
    const message = `${JSON.stringify(timezone)} is not a time zone. Use a name such as Europe/Berlin or UTC`;
    return { field: 'timezone', message };
  }
  try {
    if (!WHOLE_LINE.test(cron.trim())) throw new Error('it has too few or too many fields');
    nextTick(timing, new Date());
    return undefined;
  } catch (error) {
    const message = `${JSON.stringify(cron)} is not a cron line that comes due (${messageOf(error)}). Give minute, hour, day, month and weekday, as in "0 3 * * 1-5"`;
    return { field: 'cron', message };
  }
}
