import type { ReactNode } from 'react';
import { formatCost, plural } from '../ui/format.ts';
import { axisTop, type Day } from './days.ts';

const shortDate = new Intl.DateTimeFormat('en', {
  month: 'short',
  day: 'numeric',
  timeZone: 'UTC',
});

export function formatDate(date: string): string {
  return shortDate.format(new Date(date));
}

/** To a screen reader it is one picture with a caption. The table beside it has each day's figures. */
export function CostChart({ days }: { days: Day[] }): ReactNode {
  const dearest = days.reduce((most, day) => (day.cost_usd > most.cost_usd ? day : most));
  const top = axisTop(dearest.cost_usd);
  const labelled = [days[0], days[Math.floor(days.length / 2)], days.at(-1)];
  return (
    <figure className="chart">
      <div className="chart-costs" aria-hidden>
        {[top, top / 2, 0].map((cost) => (
          <span key={cost}>{formatCost(cost)}</span>
        ))}
      </div>
      <div className="chart-bars" aria-hidden>
        {days.map(({ date, cost_usd, runs }) => (
          <div
            key={date}
            title={`${formatDate(date)}: ${formatCost(cost_usd)}, ${plural(runs, 'run')}`}
          >
            {cost_usd > 0 && <div style={{ height: `${(100 * cost_usd) / top}%` }} />}
          </div>
        ))}
      </div>
      <div className="chart-dates" aria-hidden>
        {labelled.map((day) => day && <span key={day.date}>{formatDate(day.date)}</span>)}
      </div>
      <figcaption>
        {dearest.cost_usd > 0
          ? `The most was ${formatCost(dearest.cost_usd)}, on ${formatDate(dearest.date)}.`
          : 'No run reported a cost.'}{' '}
        Days are in UTC.
      </figcaption>
    </figure>
  );
}
