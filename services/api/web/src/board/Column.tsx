import { type ReactNode, useId } from 'react';
import { BOARD_KEY, useTaskPages } from '../data/queries.ts';
import { refresh } from '../data/refresh.ts';
import { Fold } from '../ui/Fold.tsx';
import { Loaded, Problem } from '../ui/Loaded.tsx';
import { useSteadyValue } from '../ui/steady.ts';
import { Card } from './Card.tsx';
import { COLUMN_LABELS, type ColumnName, columnOf, queryOf } from './columns.ts';
import { type Filter, isFiltered } from './filter.ts';

const WHEN_EMPTY: Record<ColumnName, string> = {
  waiting_on_you: 'Nothing needs you.',
  blocked: 'Nothing is stuck.',
  working: 'No agent is at work.',
  ready: 'Nothing waits to be merged.',
  done: 'Nothing has finished yet.',
  cancelled: 'Nothing was called off.',
};

interface Props {
  name: ColumnName;
  filter: Filter;
  count?: string;
}

export function Column({ name, filter, count }: Props): ReactNode {
  const id = useId();
  const list = useTaskPages({ ...filter, ...queryOf(name) });
  const rows = useSteadyValue(list.data)?.pages.flatMap((page) => page.data) ?? [];
  // The API lists unmerged work among the done, and the board shows it apart.
  const tasks = rows.filter((task) => name !== 'done' || columnOf(task) === 'done');
  const whenEmpty = rows.length > 0 ? 'Nothing else has finished.' : WHEN_EMPTY[name];

  const label = (
    <>
      <h2 id={id}>{COLUMN_LABELS[name]}</h2>
      {count !== undefined && <span className="count">{count}</span>}
    </>
  );

  return (
    <section id={`column-${name}`} className="column" data-status={name} aria-labelledby={id}>
      <Fold label={label} startsOpen={name !== 'cancelled'}>
        <Loaded query={list}>
          {() => (
            <div className="cards">
              {list.hasPreviousPage && (
                <PageButton label="Show newer" fetchPage={list.fetchPreviousPage} />
              )}
              {tasks.map((task) => (
                <Card key={task.id} task={task} />
              ))}
              {tasks.length === 0 && !list.hasNextPage && (
                <p className="empty">{isFiltered(filter) ? 'No task matches.' : whenEmpty}</p>
              )}
              {(list.isFetchNextPageError || list.isFetchPreviousPageError) && (
                <Problem error={list.error} />
              )}
              {list.hasNextPage && <PageButton label="Show more" fetchPage={list.fetchNextPage} />}
            </div>
          )}
        </Loaded>
      </Fold>
    </section>
  );
}

interface PageButtonProps {
  label: string;
  fetchPage: () => Promise<{ isSuccess: boolean }>;
}

function PageButton({ label, fetchPage }: PageButtonProps): ReactNode {
  const turnPage = async (): Promise<void> => {
    const { isSuccess } = await fetchPage();
    // Fetching a page cancels any refresh under way, so another follows.
    if (isSuccess) refresh(BOARD_KEY);
  };
  return (
    <button type="button" className="button" onClick={() => void turnPage()}>
      {label}
    </button>
  );
}
