import type { UsageGroup, UsageRow } from '@debrief/shared/client';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { api } from '../data/api.ts';
import { Fold } from '../ui/Fold.tsx';
import { formatCost, formatCount, plural } from '../ui/format.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Fact, Panel } from '../ui/Panel.tsx';
import { Title } from '../ui/Title.tsx';
import { CostChart, formatDate } from './CostChart.tsx';
import { fillDays, lastDates } from './days.ts';
import { UsageTable } from './UsageTable.tsx';

const PERIODS = [7, 30, 90];
const DEFAULT_PERIOD = 30;
/** Each reply adds up every run of the period, so it is not asked for at each change. */
const POLL_MS = 60_000;

export default function Usage(): ReactNode {
  const [params, setParams] = useSearchParams();
  const period = PERIODS.find((days) => `${days}` === params.get('days')) ?? DEFAULT_PERIOD;
  const dates = lastDates(period);
  const byDay = useUsage('day', dates);
  return (
    <div className="page">
      <Title>Usage</Title>
      <header className="spread">
        <h1>Usage</h1>
        <select
          className="period"
          aria-label="Period"
          value={period}
          onChange={(event) => setParams({ days: event.target.value })}
        >
          {PERIODS.map((days) => (
            <option key={days} value={days}>
              Last {days} days
            </option>
          ))}
        </select>
      </header>
      <Loaded query={byDay}>
        {(rows) =>
          rows.length === 0 ? (
            <p className="blank-slate muted">Nothing ran in the last {period} days.</p>
          ) : (
            <>
              <ByDay dates={dates} rows={rows} />
              <Breakdown by="project" heading="Project" dates={dates} nameOf={linkToProject} />
              <Breakdown by="agent" heading="Agent" dates={dates} />
              <Breakdown by="created_by" heading="Person" dates={dates} />
            </>
          )
        }
      </Loaded>
    </div>
  );
}

function useUsage(by: UsageGroup, [first]: string[]): UseQueryResult<UsageRow[]> {
  return useQuery({
    queryKey: ['usage', by, first],
    queryFn: async () => (await api.getUsage({ by, since: `${first}T00:00:00Z` })).data,
    refetchInterval: POLL_MS,
  });
}

function ByDay({ dates, rows }: { dates: string[]; rows: UsageRow[] }): ReactNode {
  const sum = (name: 'cost_usd' | 'runs' | 'uncapped_runs'): number =>
    rows.reduce((total, row) => total + row[name], 0);
  const uncapped = sum('uncapped_runs');
  return (
    <Panel title="Cost by day">
      <dl className="totals">
        <Fact label="Cost">{formatCost(sum('cost_usd'))}</Fact>
        <Fact label="Daily average">{formatCost(sum('cost_usd') / dates.length)}</Fact>
        <Fact label="Runs">{formatCount(sum('runs'))}</Fact>
      </dl>
      <CostChart days={fillDays(dates, rows)} />
      {uncapped > 0 && (
        <p className="small muted">
          Uncapped: {plural(uncapped, 'run')} reported no cost. Such runs count only in tokens, and
          no budget limits them.
        </p>
      )}
      <Fold label="Show as a table">
        <UsageTable heading="Day" rows={rows} nameOf={formatDate} />
      </Fold>
    </Panel>
  );
}

interface BreakdownProps {
  by: UsageGroup;
  heading: string;
  dates: string[];
  nameOf?: (key: string) => ReactNode;
}

function Breakdown({ by, heading, dates, nameOf = String }: BreakdownProps): ReactNode {
  const query = useUsage(by, dates);
  return (
    <Panel title={`By ${heading.toLowerCase()}`}>
      <Loaded query={query}>
        {(rows) => (
          <UsageTable
            heading={heading}
            rows={rows.toSorted((a, b) => b.cost_usd - a.cost_usd)}
            nameOf={nameOf}
          />
        )}
      </Loaded>
    </Panel>
  );
}

function linkToProject(project: string): ReactNode {
  if (!project) return <span className="muted">No project</span>;
  return <Link href={`/?${new URLSearchParams({ project })}`}>{project}</Link>;
}
