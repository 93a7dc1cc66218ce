import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { useSession } from '../data/session.ts';
import { PauseNotice } from '../runners/Pause.tsx';
import { useSteadyValue, useTapGuard } from '../ui/steady.ts';
import { Title } from '../ui/Title.tsx';
import { BulkActions } from './BulkActions.tsx';
import { Column } from './Column.tsx';
import {
  COLUMN_LABELS,
  type ColumnName,
  type Counts,
  describeCount,
  useCounts,
} from './columns.ts';
import { isFiltered, lastFilter, useFilter } from './filter.ts';
import { Filters } from './Filters.tsx';
import { clearSelection } from './selection.ts';

const JUMPS: ColumnName[] = ['waiting_on_you', 'blocked', 'working', 'ready', 'done'];
const COLUMNS: ColumnName[] = [...JUMPS, 'cancelled'];

export function Board(): ReactNode {
  const filter = useFilter();
  const counts = useCounts(filter);
  const hasReady = useSteadyValue(mayHoldAny(counts, 'ready'));
  const empty = counts && !isFiltered(filter) && COLUMNS.every((name) => !counts[name]);
  const mayCreate = useSession()?.role !== 'viewer';
  const board = useRef<HTMLDivElement>(null);
  useTapGuard(board);

  const { q, tag, project } = filter;
  useEffect(() => {
    lastFilter.set({ q, tag, project });
    // Nothing stays selected out of sight.
    return clearSelection;
  }, [q, tag, project]);

  const column = (name: ColumnName): ReactNode => (
    <Column name={name} filter={filter} count={counts && describeCount(counts, name)} />
  );
  return (
    <div className="board" ref={board}>
      <Title />
      <header className="spread">
        <h1>Board</h1>
        <Filters />
      </header>
      <PauseNotice />
      <Jumps counts={counts} />
      <div className="columns">
        {column('waiting_on_you')}
        {column('blocked')}
        {column('working')}
        <div className="stack">
          {hasReady && column('ready')}
          {column('done')}
          {mayHoldAny(counts, 'cancelled') && column('cancelled')}
        </div>
      </div>
      {empty && mayCreate && (
        <p className="blank-slate muted">
          <span>
            No tasks yet. <Link href="/new">Start the first one</Link>, or use{' '}
            <code>debrief run</code>.
          </span>
        </p>
      )}
      <BulkActions />
    </div>
  );
}

function mayHoldAny(counts: Counts | undefined, name: ColumnName): boolean {
  return counts !== undefined && (counts[name] > 0 || counts.atLeast.includes(name));
}

/** Where the columns stand one under another, Blocked can be ten screens down. */
function Jumps({ counts }: { counts?: Counts }): ReactNode {
  return (
    <nav className="jumps" aria-label="Columns">
      {JUMPS.map((name) => (
        <a key={name} href={`#column-${name}`} data-status={name}>
          <strong>{counts ? describeCount(counts, name) : '–'}</strong>{' '}
          {COLUMN_LABELS[name].split(' ')[0]}
        </a>
      ))}
    </nav>
  );
}
