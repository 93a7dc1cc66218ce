import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { taskKey } from '../data/queries.ts';
import { humanize } from '../ui/format.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Time } from '../ui/Time.tsx';

/** Who did what to the task. */
export function Changes({ taskId }: { taskId: string }): ReactNode {
  const query = useQuery({
    queryKey: [...taskKey(taskId), 'history'],
    queryFn: () => api.getHistory(taskId),
  });
  return (
    <Panel title="History">
      <Loaded query={query}>
        {({ data }) => (
          <ol className="rows">
            {data.map(({ at, action, by, reason }, index) => (
              <li key={index}>
                <p className="spread">
                  <span>
                    {humanize(action)} by {by}
                    {reason && <span className="muted"> ({reason})</span>}
                  </span>
                  <span className="meta">
                    <Time at={at} />
                  </span>
                </p>
              </li>
            ))}
          </ol>
        )}
      </Loaded>
    </Panel>
  );
}
