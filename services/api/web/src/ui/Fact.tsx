import type { ReactNode } from 'react';

/** A row of a `<dl>`, left out when there is nothing to say. */
export function Fact({ label, children }: { label: string; children: ReactNode }): ReactNode {
  if (children === undefined || children === false || children === '') return null;
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}
