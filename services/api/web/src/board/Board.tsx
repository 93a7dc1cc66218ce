import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { statsQuery } from '../data/queries.ts';
import { Title } from '../ui/Title.tsx';
import { Column } from './Column.tsx';
import { Filters, useFilter } from './Filters.tsx';

export function Board(): ReactNode {
  const { data: stats } = useQuery(statsQuery);
  const filter = useFilter();
  const empty = stats && Object.values(stats.counts).every((count) => count === 0);

  return (
    <div className="board">
      <Title />
      <header className="spread">
        <h1>Board</h1>
        <Filters tags={stats?.tags ?? []} />
      </header>
      <div className="columns">
        <Column status="waiting_on_you" filter={filter} />
        <Column status="blocked" filter={filter} />
        <Column status="working" filter={filter} />
        <div className="stack">
          <Column status="done" filter={filter} />
          {stats?.counts.cancelled ? <Column status="cancelled" filter={filter} /> : null}
        </div>
      </div>
      {empty && (
        <p className="blank-slate muted">
          <span>
            No tasks yet. <Link href="/new">Start the first one</Link>, or use{' '}
            <code>debrief run</code>.
          </span>
        </p>
      )}
    </div>
  );
}
