import type { Task } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { useTaskAction } from '../data/refresh.ts';
import { useSession } from '../data/session.ts';
import { followUpDrafts } from '../reply/drafts.ts';
import { Problem } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { StepButton } from './Actions.tsx';
import { LandingBadge, Size, VerdictBadge } from './Badges.tsx';
import { STEPS } from './steps.ts';

export function Landing({ task }: { task: Task }): ReactNode {
  const { id, git, landing } = task;
  const mayMerge = STEPS.merge.offered(task, useSession());
  const unsent = followUpDrafts.useOne(id);
  // With the head, work that arrived after this page was drawn is not merged unseen.
  const merge = useTaskAction(id, {
    mutationFn: (method: 'merge' | 'squash') => api.merge(id, { method, head_sha: git?.head_sha }),
  });
  if (!landing && !mayMerge) return null;

  const button = (method: 'merge' | 'squash', label: string): ReactNode => (
    <button
      type="button"
      className={method === 'merge' ? 'button primary' : 'button'}
      disabled={merge.isPending}
      onClick={() => merge.mutate(method)}
    >
      {label}
    </button>
  );
  const pull = /^https?:/.test(landing?.url ?? '') && (
    <a className="small" href={landing?.url} target="_blank" rel="noreferrer">
      Pull request
    </a>
  );
  return (
    <Panel title="Merge" aside={pull}>
      <p className="meta" aria-live="polite">
        <LandingBadge task={task} />
        <VerdictBadge task={task} />
        <Size task={task} />
        <span>
          into <code>{git?.target ?? 'its target'}</code>
          {landing?.sha && ` at ${landing.sha.slice(0, 7)}`}
        </span>
      </p>
      {landing?.detail && <p className="as-typed">{landing.detail}</p>}
      {mayMerge && unsent && <p className="notice">You have a follow-up that is not sent yet.</p>}
      <div className="actions" data-steady>
        {mayMerge && button('merge', 'Merge')}
        {mayMerge && button('squash', 'Squash and merge')}
        <StepButton task={task} step={STEPS.close} />
      </div>
      <Problem error={merge.error} />
    </Panel>
  );
}
