import type { Runner } from '@debrief/shared/client';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { BASE } from '../data/base.ts';
import { runnersQuery } from '../data/queries.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Age } from '../ui/Time.tsx';
import { Title } from '../ui/Title.tsx';
import { Holds } from './Holds.tsx';

export function Runners(): ReactNode {
  const query = useQuery(runnersQuery);
  return (
    <div className="page">
      <Title>Runners</Title>
      <header className="spread">
        <h1>Runners</h1>
        <a className="button" href={`${BASE}/admin/queues`}>
          Queue dashboard
        </a>
      </header>
      <Panel title="Online">
        <Loaded query={query}>
          {(runners) =>
            runners.length === 0 ? (
              <p className="muted">
                No runner is online, so tasks will wait. Start one with <code>debrief runner</code>.
              </p>
            ) : (
              <ul className="rows">
                {runners.map((runner) => (
                  <RunnerRow key={`${runner.name} ${runner.started_at}`} runner={runner} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Panel>
      <Holds />
    </div>
  );
}

function RunnerRow({ runner }: { runner: Runner }): ReactNode {
  return (
    <li>
      <h3>{runner.name}</h3>
      <p className="meta">
        <span>Version {runner.version}</span>
        <span>Account {runner.account}</span>
        <span>
          Started <Age at={runner.started_at} />
        </span>
      </p>
      <ul className="slots">
        {runner.agents.map((agent) => (
          <li key={agent}>
            <strong>{agent}</strong>{' '}
            <span className="muted">
              {runner.busy[agent] ?? 0} of {runner.slots} slots busy
            </span>
            <progress aria-hidden value={runner.busy[agent] ?? 0} max={runner.slots} />
          </li>
        ))}
      </ul>
    </li>
  );
}
