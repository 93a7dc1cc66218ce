// When a limit resets, from the ways in which the providers word it.

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: SECOND };
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

const EPOCH = /\|(\d{10})(\d{3})?\b/;
const LEAD = /(?:try again|retry|resets?|regain access)(?: (?:in|after|at|on))?:? (?=(.{1,80}))/gi;
const ISO_TIME = /^\d{4}-\d\d-\d\dT[\d:.]{5,15}(?:Z|[+-]\d\d:\d\d)/;
const UTC_DATE = /^(\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/;
const SPAN =
  /(\d{1,9}(?:\.\d{1,12})?) ?(ms|milliseconds?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z]),? ?(?:and )?/giy;
const CLOCK =
  /^(?:(?<month>[a-z]{3})[a-z]{0,6} (?<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?(?:at )?)?(?<hour>\d\d?)(?::(?<minute>\d\d))?\s?(?<half>[ap]m)?(?: \((?<zone>[\w/+-]{1,40})\))?/i;

/** In milliseconds since the epoch. */
export function findReset(message: string, now: Date): number | undefined {
  const [, seconds] = EPOCH.exec(message) ?? [];
  if (seconds) return Number(seconds) * SECOND;
  for (const [, when = ''] of message.matchAll(LEAD)) {
    const [iso] = ISO_TIME.exec(when.replace(UTC_DATE, '$1T$2Z')) ?? [];
    const reset = iso ? Date.parse(iso) : (afterSpan(when, now) ?? onClock(when, now));
    if (reset) return reset;
  }
  return undefined;
}

/** "2 days 3 hours", "1m30.5s". */
function afterSpan(text: string, now: Date): number | undefined {
  let total = 0;
  for (const [, amount, word = ''] of text.toLowerCase().matchAll(SPAN)) {
    total += Number(amount) * (/^m(?:s|illi)/.test(word) ? 1 : (UNITS[word.charAt(0)] ?? 0));
  }
  return total > 0 ? now.getTime() + Math.ceil(total) : undefined;
}

/** "3pm (Europe/Paris)", "Jan 5th, 2027 9:30 AM". With no zone, the CLI meant this machine's. */
function onClock(text: string, now: Date): number | undefined {
  const { month, day, year, hour, minute, half, zone } = CLOCK.exec(text)?.groups ?? {};
  const offsetAt = zoneOffsets(zone);
  if (!offsetAt || !(minute ?? half)) return undefined;
  const monthIndex = month === undefined ? undefined : MONTHS.indexOf(month.toLowerCase());
  if (monthIndex === -1) return undefined;

  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hour);
  const today = new Date(now.getTime() + offsetAt(now.getTime()));
  // A time with no date comes round each day, and a date with no year each year.
  const occurrence = (skipped: number): number => {
    const wall = Date.UTC(
      year ? Number(year) : today.getUTCFullYear() + (month ? skipped : 0),
      monthIndex ?? today.getUTCMonth(),
      day ? Number(day) : today.getUTCDate() + skipped,
      hours,
      Number(minute ?? 0),
    );
    return wall - offsetAt(wall - offsetAt(wall));
  };
  // Providers round the time, so "resets 3pm" read at 3:01 means now, not tomorrow.
  const first = occurrence(0);
  return first > now.getTime() - (month ? DAY : 5 * MINUTE) ? first : occurrence(1);
}

/** How far a zone is ahead of UTC at any time. Undefined for a zone that is not known. */
function zoneOffsets(timeZone: string | undefined): ((time: number) => number) | undefined {
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    return (time) => {
      const [, sign, hours = 0, minutes = 0] =
        /([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
      return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
    };
  } catch {
    return undefined;
  }
}
