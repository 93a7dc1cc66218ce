import type { Status } from '@debrief/shared/client';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId } from 'react';
import { BOARD_KEY, statsQuery, useTaskPages } from '../data/queries.ts';
import { refresh } from '../data/refresh.ts';
import { Fold } from '../ui/Fold.tsx';
import { formatCount, STATUS_LABELS } from '../ui/format.ts';
import { Loaded, Problem } from '../ui/Loaded.tsx';
import { Card } from './Card.tsx';
import type { Filter } from './Filters.tsx';

const WHEN_EMPTY: Record<Status, string> = {
  waiting_on_you: 'Nothing needs you.',
  blocked: 'Nothing is stuck.',
  working: 'No agent is at work.',
  done: 'Nothing has finished yet.',
  cancelled: 'Nothing was called off.',
};

export function Column({ status, filter }: { status: Status; filter: Filter }): ReactNode {
  const id = useId();
  const list = useTaskPages({ ...filter, status });
  const total = useQuery(statsQuery).data?.counts[status];
  const tasks = list.data?.pages.flatMap((page) => page.data) ?? [];
  const filtered = Boolean(filter.q ?? filter.tag);
  const partial = list.hasNextPage || list.hasPreviousPage;

  const loaded = `${tasks.length}${partial ? '+' : ''}`;
  const count = partial && !filtered && total ? formatCount(total) : loaded;
  const label = (
    <>
      <h2 id={id}>{STATUS_LABELS[status]}</h2>
      {list.data && <span className="count">{count}</span>}
    </>
  );

  return (
    <section className="column" data-status={status} aria-labelledby={id}>
      <Fold label={label} startsOpen={status !== 'cancelled'}>
        <Loaded query={list}>
          {() => (
            <div className="cards">
              {list.hasPreviousPage && (
                <PageButton label="Show newer" fetchPage={list.fetchPreviousPage} />
              )}
              {tasks.map((task) => (
                <Card key={task.id} task={task} />
              ))}
              {tasks.length === 0 && (
                <p className="empty">{filtered ? 'No task matches.' : WHEN_EMPTY[status]}</p>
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
