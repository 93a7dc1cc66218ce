import type { Status } from '@debrief/shared/client';

export const STATUS_LABELS: Record<Status, string> = {
  waiting_on_you: 'Waiting on you',
  blocked: 'Blocked',
  working: 'Working',
  done: 'Done',
  cancelled: 'Cancelled',
};

/** A code such as `awaiting_answer`, in words. */
export function humanize(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');
}

export function formatCount(count: number): string {
  return count.toLocaleString('en');
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatCost(usd: number | undefined): string | undefined {
  if (usd === undefined) return undefined;
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  const [count, unit, rest, restUnit] =
    whole < 3600
      ? [Math.floor(whole / 60), 'min', whole % 60, 's']
      : [Math.floor(whole / 3600), 'h', Math.floor((whole % 3600) / 60), 'min'];
  return rest > 0 ? `${count} ${unit} ${rest} ${restUnit}` : `${count} ${unit}`;
}

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** In the reader's own time zone. */
export function formatTime(at: string): string {
  return dateAndTime.format(new Date(at));
}

export function formatAge(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours} h ago` : `${plural(Math.floor(hours / 24), 'day')} ago`;
}
