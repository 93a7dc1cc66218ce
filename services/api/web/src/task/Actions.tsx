import type { Task } from '@debrief/shared/client';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { api } from '../data/api.ts';
import { useTextDraft } from '../data/drafts.ts';
import { useTaskAction } from '../data/refresh.ts';
import { maySteer, useIsAdmin, useSession } from '../data/session.ts';
import { Confirm } from '../ui/Confirm.tsx';
import { Field } from '../ui/Form.tsx';
import { STATUS_LABELS } from '../ui/format.ts';
import { Problem } from '../ui/Loaded.tsx';
import { AllowHosts } from './AllowHosts.tsx';
import { EditDialog } from './EditDialog.tsx';
import { currentBrief } from './explain.ts';
import { PinForm } from './PinForm.tsx';
import { RetryDialog } from './RetryDialog.tsx';
import { type Step, STEPS } from './steps.ts';

type Action = 'summarize' | 'unpin' | 'retry';
type Opened = 'pin' | 'retry' | 'edit' | 'delete';

export function Actions({ task }: { task: Task }): ReactNode {
  const { id } = task;
  const admin = useIsAdmin();
  const session = useSession();
  const mayRetry = STEPS.retry.offered(task, session);
  const mayPin = admin && task.status !== 'working';
  const [opened, setOpened] = useState<Opened>();
  const close = (): void => setOpened(undefined);
  const act = useTaskAction(id, { mutationFn: (action: Action) => api[action](id) });

  const button = (label: string, onClick: () => void): ReactNode => (
    <button type="button" className="button" disabled={act.isPending} onClick={onClick}>
      {label}
    </button>
  );

  return (
    <>
      <div className="actions" data-steady>
        {mayRetry && button('Retry', () => act.mutate('retry'))}
        {mayRetry && button('Retry with…', () => setOpened('retry'))}
        <AllowHosts task={task} />
        {admin && task.pin && button('Unpin', () => act.mutate('unpin'))}
        {mayPin && !task.pin && button('Pin', () => setOpened(opened ? undefined : 'pin'))}
        {admin && currentBrief(task) && button('Re-summarize', () => act.mutate('summarize'))}
        <StepButton task={task} step={STEPS.cancel} />
        {maySteer(session, task) && (
          <Link className="button" href={`/new?from=${id}`}>
            Duplicate
          </Link>
        )}
        {admin && button('Edit', () => setOpened('edit'))}
        {admin && task.state !== 'running' && button('Delete', () => setOpened('delete'))}
        <output className="small muted">
          {act.data && act.variables === 'summarize' && describeReading(act.data, task)}
        </output>
      </div>
      {opened === 'pin' && mayPin && <PinForm taskId={id} onPinned={close} />}
      {opened === 'retry' && <RetryDialog task={task} onClose={close} />}
      {opened === 'edit' && <EditDialog task={task} onClose={close} />}
      {opened === 'delete' && <DeleteDialog task={task} onClose={close} />}
      <Problem error={act.error} />
    </>
  );
}

function describeReading(asked: Task, now: Task): string | undefined {
  if (!currentBrief(now)) return undefined;
  if (now.rev <= asked.rev) return 'Reading the run again…';
  if (now.brief?.model_error) return 'The model failed, so the earlier verdict stands.';
  const change = now.status === asked.status ? 'still' : 'now';
  return `Read again: it is ${change} ${STATUS_LABELS[now.status].toLowerCase()}.`;
}

/** A button that asks before it takes the step. */
export function StepButton({ task, step }: { task: Task; step: Step }): ReactNode {
  const [asking, setAsking] = useState(false);
  const [reason = '', setReason] = useTextDraft(`${step.label} ${task.id}`);
  const take = useTaskAction(task.id, {
    mutationFn: () => step.take(task, reason.trim() || undefined),
    onSuccess() {
      setReason(undefined);
      setAsking(false);
    },
  });
  const offered = step.offered(task, useSession());
  return (
    <>
      {offered && (
        <button type="button" className="button" onClick={() => setAsking(true)}>
          {step.label}
        </button>
      )}
      {asking && (
        <Confirm
          title={`${step.label} this task?`}
          action={`${step.label} task`}
          danger={step.danger}
          request={take}
          onConfirm={() => take.mutate()}
          onClose={() => setAsking(false)}
        >
          <p>{step.effect}</p>
          {step.takesReason && (
            <Field label="Reason" hint="Optional. It goes in the task's history.">
              {(control) => (
                <input
                  {...control}
                  value={reason}
                  onChange={({ target }) => setReason(target.value)}
                />
              )}
            </Field>
          )}
        </Confirm>
      )}
    </>
  );
}

function DeleteDialog({ task, onClose }: { task: Task; onClose: () => void }): ReactNode {
  const [, navigate] = useLocation();
  const remove = useMutation({
    mutationFn: () => api.deleteTask(task.id),
    onSuccess: () => navigate('/'),
  });
  return (
    <Confirm
      title="Delete this task?"
      action="Delete task"
      danger
      request={remove}
      onConfirm={() => remove.mutate()}
      onClose={onClose}
    >
      <p>Its runs, logs and saved work go too, for good. A branch that was pushed stays.</p>
    </Confirm>
  );
}
