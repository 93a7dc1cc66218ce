import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Title } from './Title.tsx';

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
