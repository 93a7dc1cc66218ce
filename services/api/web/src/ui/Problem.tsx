import { UnreachableError } from '@debrief/shared/client';
import type { ReactNode } from 'react';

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
