import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef } from 'react';
import { BASE } from '../data/base.ts';
import { plural } from '../ui/format.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { useTapGuard } from '../ui/steady.ts';
import { Title } from '../ui/Title.tsx';
import { Holds } from './Holds.tsx';
import { PauseButton, PauseNotice } from './Pause.tsx';
import { runnersQuery, summarizersQuery } from './queries.ts';
import { RunnerRow } from './RunnerRow.tsx';

export function Runners(): ReactNode {
  const query = useQuery(runnersQuery);
  const page = useRef<HTMLDivElement>(null);
  useTapGuard(page);
  return (
    <div className="page" ref={page}>
      <Title>Runners</Title>
      <header className="spread">
        <h1>Runners</h1>
        <div className="actions">
          <PauseButton />
          <a className="button" href={`${BASE}/admin/queues`}>
            Queue dashboard
          </a>
        </div>
      </header>
      <PauseNotice />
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
      <Summarizers />
    </div>
  );
}

function Summarizers(): ReactNode {
  const query = useQuery(summarizersQuery);
  return (
    <Panel title="Summarizers">
      <Loaded query={query}>
        {({ data, backlog }) => (
          <p className={data.length > 0 ? 'muted' : 'bad'}>
            {data.length} online, with {plural(backlog, 'task')} waiting for a verdict.{' '}
            {data.length === 0 && (
              <>
                Start one with <code>debrief summarizer</code>.
              </>
            )}
          </p>
        )}
      </Loaded>
    </Panel>
  );
}
