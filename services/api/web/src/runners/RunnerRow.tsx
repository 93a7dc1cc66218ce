import type { Runner } from '@debrief/shared/client';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../data/api.ts';
import { Progress } from '../task/Progress.tsx';
import { Problem } from '../ui/Loaded.tsx';
import { Age } from '../ui/Time.tsx';
import { reloadFleet, runningTasksQuery } from './queries.ts';

export function RunnerRow({ runner }: { runner: Runner }): ReactNode {
  const { name, draining, tasks, labels = [] } = runner;
  const action = draining ? 'Resume' : 'Drain';
  const toggle = useMutation({
    mutationFn: () => (draining ? api.resumeRunner(name) : api.drainRunner(name)),
    onSuccess: reloadFleet,
  });
  return (
    <li>
      {/* With a key, Resume counts as a new button, so a double tap on Drain does not undo it. */}
      <div key={action} className="spread" data-steady>
        <h3>
          {name}{' '}
          {draining && (
            <span className="badge" data-tone="doubt" title="It takes no more work">
              {tasks.length > 0 ? 'Draining' : 'Drained'}
            </span>
          )}
        </h3>
        <button
          type="button"
          className="button"
          aria-label={`${action} ${name}`}
          disabled={toggle.isPending}
          onClick={() => toggle.mutate()}
        >
          {action}
        </button>
      </div>
      <Problem error={toggle.error} />
      {runner.problem && <p className="problem">It has stood down. {runner.problem}</p>}
      <p className="meta">
        <span>Version {runner.version}</span>
        <span>Account {runner.account}</span>
        <span>{runner.sandbox ? 'Makes sandboxes' : 'No sandbox'}</span>
        {labels.length > 0 && <span>Labels: {labels.join(', ')}</span>}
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
      {tasks.length > 0 && <RunningTasks runner={runner} />}
    </li>
  );
}

function RunningTasks({ runner }: { runner: Runner }): ReactNode {
  const { data: running = [] } = useQuery(runningTasksQuery);
  return (
    <ul className="rows inset running-tasks" aria-label={`Tasks on ${runner.name}`}>
      {runner.tasks.map((id) => {
        const task = running.find((each) => each.id === id);
        return (
          <li key={id}>
            <p>
              <Link href={`/tasks/${id}`}>{task?.name ?? id}</Link>
            </p>
            {task && <Progress task={task} />}
          </li>
        );
      })}
    </ul>
  );
}
