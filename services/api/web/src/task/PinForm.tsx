import type { Verdict } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { useTextDraft } from '../data/drafts.ts';
import { useTaskAction } from '../data/refresh.ts';
import { Field } from '../ui/Form.tsx';
import { STATUS_LABELS } from '../ui/format.ts';
import { Problem } from '../ui/Loaded.tsx';

const VERDICTS: Verdict[] = ['done', 'waiting_on_you', 'blocked'];

export function PinForm({ taskId, onPinned }: { taskId: string; onPinned: () => void }): ReactNode {
  const [typed, setReason] = useTextDraft(`pin ${taskId}`);
  const reason = typed ?? '';
  const pin = useTaskAction(taskId, {
    mutationFn: (status: Verdict) =>
      api.pin(taskId, { status, reason: reason.trim() || undefined }),
    onSuccess() {
      setReason(undefined);
      onPinned();
    },
  });

  return (
    <div className="inset stack">
      <Field label="Reason" hint="Optional. A pin overrides the status until the task's next run.">
        {(control) => (
          <input {...control} value={reason} onChange={(event) => setReason(event.target.value)} />
        )}
      </Field>
      <div className="actions">
        {VERDICTS.map((status) => (
          <button
            key={status}
            type="button"
            className="button"
            disabled={pin.isPending}
            onClick={() => pin.mutate(status)}
          >
            Pin as {STATUS_LABELS[status].toLowerCase()}
          </button>
        ))}
      </div>
      <Problem error={pin.error} />
    </div>
  );
}
