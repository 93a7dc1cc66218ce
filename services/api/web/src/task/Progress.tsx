import type { TaskRow } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Age } from '../ui/Time.tsx';

const PHASES: Record<NonNullable<TaskRow['phase']>, string> = {
  restore: 'Preparing the workspace',
  setup: 'Running setup',
  agent: 'Running the agent',
  verify: 'Running the check',
  save: 'Saving the work',
};

/** Tells a hung agent from a busy one. */
export function Progress({ task }: { task: TaskRow }): ReactNode {
  const { runner, run_kind, phase, last_output_at } = task;
  if (!runner) return null;
  const phases = run_kind === 'review' ? { ...PHASES, agent: 'Running the reviewer' } : PHASES;
  return (
    <p className="meta">
      <span>
        {phase ? phases[phase] : 'Starting'} on {runner}
      </span>
      {last_output_at && (
        <span>
          Last output <Age at={last_output_at} />
        </span>
      )}
    </p>
  );
}
