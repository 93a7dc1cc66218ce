import type { Hold, HoldScope } from '@debrief/shared/client';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { describeAgent } from '../task/AgentConfig.tsx';
import { humanize } from '../ui/format.ts';
import { Loaded, Problem } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Time } from '../ui/Time.tsx';
import { holdsQuery, reloadFleet } from './queries.ts';

export function Holds(): ReactNode {
  const query = useQuery(holdsQuery);
  const clear = useMutation({
    mutationFn: (only: HoldScope | undefined) => api.deleteHolds(only),
    onSuccess: reloadFleet,
  });
  const clearAll = Boolean(query.data?.length) && (
    <button
      type="button"
      className="button"
      disabled={clear.isPending}
      onClick={() => clear.mutate(undefined)}
    >
      Clear holds
    </button>
  );

  return (
    <Panel title="Holds" aside={clearAll}>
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
                <HoldRow
                  key={`${hold.account} ${hold.agent} ${hold.model}`}
                  hold={hold}
                  onClear={clear.mutate}
                />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}

function HoldRow({ hold, onClear }: { hold: Hold; onClear: (only: HoldScope) => void }): ReactNode {
  const { account, agent, model } = hold;
  const held = describeAgent({ type: agent, model });
  return (
    <li data-steady>
      <div className="spread">
        <h3>
          {held}{' '}
          <span className="badge" data-tone="doubt">
            {humanize(hold.reason)}
          </span>
        </h3>
        <button
          type="button"
          className="button"
          aria-label={`Clear the hold on ${held} for account ${account}`}
          onClick={() => onClear({ account, agent, model })}
        >
          Clear
        </button>
      </div>
      <p className="meta">
        <span>Account {account}</span>
        <span>{model ? 'This model only' : 'Every model'}</span>
        <span>
          Until <Time at={hold.until} />
        </span>
      </p>
      <p className="as-typed">{hold.error}</p>
    </li>
  );
}
