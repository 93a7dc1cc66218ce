import type { TaskRow } from '@debrief/shared/client';
import { messageOf } from '@debrief/shared/util';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { noticeSignOut } from '../data/api.ts';
import { BOARD_KEY } from '../data/queries.ts';
import { refresh } from '../data/refresh.ts';
import { useSession } from '../data/session.ts';
import { VerdictBadge } from '../task/Badges.tsx';
import { type Step, STEPS } from '../task/steps.ts';
import { Confirm } from '../ui/Confirm.tsx';
import { plural } from '../ui/format.ts';
import { clearSelection, select, useSelection } from './selection.ts';

export function BulkActions(): ReactNode {
  const selected = useSelection();
  const session = useSession();
  const [chosen, setChosen] = useState<Step>();
  const tasksFor = (step: Step): TaskRow[] =>
    selected.filter((task) => step.offered(task, session));
  const run = useMutation({
    mutationFn: (step: Step) => takeForEach(step, tasksFor(step)),
    onSettled() {
      setChosen(undefined);
      refresh(BOARD_KEY);
    },
  });
  const failures = run.data ?? [];
  if (selected.length === 0 && failures.length === 0 && !chosen) return null;

  const clear = (): void => {
    clearSelection();
    run.reset();
  };
  return (
    <section className="bulk" aria-label="Selected tasks">
      {failures.length > 0 && (
        <div className="problem" role="alert">
          {failures.map((failure, index) => (
            <p key={index}>{failure}</p>
          ))}
        </div>
      )}
      <div className="actions">
        <strong>{selected.length} selected</strong>
        {Object.values(STEPS).map(
          (step) =>
            tasksFor(step).length > 0 && (
              <button
                key={step.label}
                type="button"
                className="button"
                onClick={() => setChosen(step)}
              >
                {step.label} {tasksFor(step).length}
              </button>
            ),
        )}
        <button type="button" className="button quiet" onClick={clear}>
          Clear
        </button>
      </div>
      {chosen && (
        <Confirm
          title={`${chosen.label} ${plural(tasksFor(chosen).length, 'task')}?`}
          action={chosen.label}
          danger={chosen.danger}
          request={run}
          onConfirm={() => run.mutate(chosen)}
          onClose={() => setChosen(undefined)}
        >
          <p>{chosen.effect}</p>
          <ul className="rows">
            {tasksFor(chosen).map((task) => (
              <li key={task.id}>
                <p className="actions">
                  {task.name} <VerdictBadge task={task} />
                </p>
              </li>
            ))}
          </ul>
        </Confirm>
      )}
    </section>
  );
}

/** One by one, so that merges take their turns in the order chosen. Returns what went wrong. */
async function takeForEach(step: Step, tasks: TaskRow[]): Promise<string[]> {
  const failures: string[] = [];
  for (const task of tasks) {
    await step.take(task).catch((error: unknown) => {
      noticeSignOut(error);
      failures.push(`${task.name}: ${messageOf(error)}`);
    });
  }
  for (const task of tasks) select(task, false);
  return failures;
}
