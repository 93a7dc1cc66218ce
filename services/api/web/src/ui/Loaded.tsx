import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { UnreachableError } from '@debrief/shared/client';
import { Link } from 'wouter';
import { Title } from './Title.tsx';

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

export function Problem({
  error,
  children,
}: {
  error: Error | null;
  children?: ReactNode;
}): ReactNode {
  if (!error) return null;
  const advice = error instanceof UnreachableError && ' Check that it is running, then try again.';
  return (
    <div className="problem" role="alert">
      <p>
        {error.message}
        {advice}
      </p>
      {children}
    </div>
  );
}

export function NotFound({ what }: { what: string }): ReactNode {
  return (
    <div className="blank-slate">
      <Title>{`${what} not found`}</Title>
      <h1>{what} not found</h1>
      <p className="muted">It may have been deleted, or the address may be cut short.</p>
      <Link href="/" className="button">
        Back to the board
      </Link>
    </div>
  );
}
