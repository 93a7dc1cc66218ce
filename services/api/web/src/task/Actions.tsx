import type { Task } from '@debrief/shared/client';
import { type ReactNode, useState } from 'react';
import { api } from '../data/api.ts';
import { useTaskAction } from '../data/refresh.ts';
import { Problem } from '../ui/Loaded.tsx';
import { currentBrief } from './explain.ts';
import { PinForm } from './PinForm.tsx';

type Action = 'summarize' | 'unpin' | 'retry' | 'cancel';

export function Actions({ task }: { task: Task }): ReactNode {
  const { id, state } = task;
  const [pinning, setPinning] = useState(false);
  const act = useTaskAction(id, { mutationFn: (action: Action) => api[action](id) });
  const mayPin = task.status !== 'working';

  const button = (action: Action, label: string): ReactNode => (
    <button
      type="button"
      className="button"
      disabled={act.isPending}
      onClick={() => act.mutate(action)}
    >
      {label}
    </button>
  );

  return (
    <>
      <div className="actions">
        {(state === 'failed' || state === 'cancelled') && button('retry', 'Retry')}
        {task.pin && button('unpin', 'Unpin')}
        {mayPin && !task.pin && (
          <button
            type="button"
            className="button"
            aria-expanded={pinning}
            onClick={() => setPinning(!pinning)}
          >
            Pin
          </button>
        )}
        {currentBrief(task) && button('summarize', 'Re-summarize')}
        {!['completed', 'failed', 'cancelled'].includes(state) && button('cancel', 'Cancel')}
        <output className="small muted">
          {act.isSuccess &&
            act.variables === 'summarize' &&
            currentBrief(task) &&
            'Asked for a fresh reading.'}
        </output>
      </div>
      {pinning && mayPin && <PinForm taskId={id} onPinned={() => setPinning(false)} />}
      <Problem error={act.error} />
    </>
  );
}
