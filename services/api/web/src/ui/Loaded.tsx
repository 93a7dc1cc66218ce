import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Problem } from './Problem.tsx';

interface Props<Data> {
  query: Pick<UseQueryResult<Data>, 'data' | 'error'> & { refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** Once there is data it stays on show, even if a later refresh fails. */
export function Loaded<Data>({ query, children }: Props<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <output className="loading">Loading…</output>;
  return (
    <Problem error={query.error}>
      <button type="button" className="button" onClick={() => query.refetch()}>
        Try again
      </button>
    </Problem>
  );
}
