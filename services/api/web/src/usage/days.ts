import type { UsageRow } from '@debrief/shared/client';

const DAY_MS = 24 * 3600 * 1000;

export interface Day {
  /** Such as 2026-03-01, in UTC, as the API counts days. */
  date: string;
  cost_usd: number;
  runs: number;
}

/** The dates of the last `count` days, up to today. */
export function lastDates(count: number, now = Date.now()): string[] {
  return Array.from({ length: count }, (_, index) =>
    new Date(now - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
}

/** The API leaves out a day with no run, and a chart must not. */
export function fillDays(dates: string[], rows: UsageRow[]): Day[] {
  return dates.map((date) => {
    const { cost_usd = 0, runs = 0 } = rows.find(({ key }) => key === date) ?? {};
    return { date, cost_usd, runs };
  });
}

/** The top of the chart's axis: the least round amount that is not below `cost`. */
export function axisTop(cost: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(cost, 0.1)));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= cost) ?? 10);
}
