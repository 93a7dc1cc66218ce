import type { TaskRow } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { presentBrief } from './standing.ts';

/** Flags a status that rests on a person's say, or on a guess. */
export function VerdictMark({ task }: { task: TaskRow }): ReactNode {
  if (task.pin) return <span className="mark">Pinned</span>;
  if (presentBrief(task)?.source !== 'rules') return null;
  return (
    <span className="mark" title="Read by rules from the agent's last words">
      Guess
    </span>
  );
}
