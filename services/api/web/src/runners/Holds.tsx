import type { Hold } from '@debrief/shared/client';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { holdsQuery } from '../data/queries.ts';
import { humanize } from '../ui/format.ts';
import { Loaded, Problem } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Time } from '../ui/Time.tsx';

export function Holds(): ReactNode {
  const query = useQuery(holdsQuery);
  const clear = useMutation({
    mutationFn: () => api.deleteHolds(),
    onSuccess: () => query.refetch(),
  });
  const clearButton = Boolean(query.data?.length) && (
    <button
      type="button"
      className="button"
      disabled={clear.isPending}
      onClick={() => clear.mutate()}
    >
      Clear holds
    </button>
  );

  return (
    <Panel title="Holds" aside={clearButton}>
      <Problem error={clear.error} />
      <Loaded query={query}>
        {(holds) =>
          holds.length === 0 ? (
            <p className="muted">
              None. A hold pauses an agent after a rate limit, or a login or billing fault.
            </p>
          ) : (
            <ul className="rows">
              {holds.map((hold) => (
                <HoldRow key={`${hold.account} ${hold.agent}`} hold={hold} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}

function HoldRow({ hold }: { hold: Hold }): ReactNode {
  return (
    <li>
      <h3>
        {hold.agent} <span className="badge">{humanize(hold.reason)}</span>
      </h3>
      <p className="meta">
        <span>Account {hold.account}</span>
        <span>
          Until <Time at={hold.until} />
        </span>
      </p>
      <p className="as-typed">{hold.error}</p>
    </li>
  );
}
