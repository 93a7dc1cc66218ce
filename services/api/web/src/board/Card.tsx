import type { TaskRow } from '@debrief/shared/client';
import { memo, type ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../data/api.ts';
import { useTaskAction } from '../data/refresh.ts';
import { maySteer, useSession } from '../data/session.ts';
import { AnswerForm } from '../reply/AnswerForm.tsx';
import { followUpDrafts } from '../reply/drafts.ts';
import { FollowUpForm } from '../reply/FollowUpForm.tsx';
import { LandingBadge, Size, Tags, VerdictBadge } from '../task/Badges.tsx';
import { currentBrief, failureOf, useExplanation } from '../task/explain.ts';
import { Progress } from '../task/Progress.tsx';
import { STEPS } from '../task/steps.ts';
import { Fold } from '../ui/Fold.tsx';
import { formatCost } from '../ui/format.ts';
import { Problem } from '../ui/Loaded.tsx';
import { Sentence } from '../ui/Text.tsx';
import { Age } from '../ui/Time.tsx';
import { select, useIsSelected } from './selection.ts';

/** A heading's marks, a code fence or a blank line. */
const BLOCK_MARKS = /^#{1,6} |^(?:```.*)?\n|^```$/gm;

const GO_ON = 'Please finish the work';

export const Card = memo(function Card({ task }: { task: TaskRow }): ReactNode {
  const asking = task.status === 'waiting_on_you' && task.question;
  const cost = formatCost(task.cost_usd);
  const failure = failureOf(task);
  const explanation = useExplanation(task);
  const showsProgress = task.runner !== undefined && task.landing?.state !== 'merging';
  return (
    // An answer form is guarded by itself, since a card can go from one question to the next.
    <article className="card" data-steady={asking ? undefined : ''}>
      <header>
        <h3>
          <Link href={`/tasks/${task.id}`}>{task.name}</Link>
        </h3>
        <Tick task={task} />
      </header>
      {(!asking || task.pin) && !showsProgress && (
        <p className="card-why">
          <Sentence text={gistOf(task) ?? explanation} />
        </p>
      )}
      {failure && <p className="failing-line">{failure}</p>}
      <Progress task={task} />
      {asking ? (
        <AnswerForm key={asking.id} task={task} question={asking} />
      ) : (
        <NextStep task={task} />
      )}
      <footer>
        <p className="meta labels">
          <VerdictBadge task={task} />
          {task.landing?.state !== 'ready' && <LandingBadge task={task} />}
          <Tags task={task} />
        </p>
        <p className="meta">
          <Size task={task} />
          {cost && <span>{cost}</span>}
          <span>{task.agent.type}</span>
          <Age at={task.updated_at} />
        </p>
      </footer>
    </article>
  );
});

/** What the agent says it did is more use than why that counts as done, or as unfinished. */
function gistOf(task: TaskRow): string | undefined {
  const brief = task.state === 'completed' && !task.pin ? task.brief : undefined;
  const spoken = brief && !brief.blocked_on && (brief.finished || !task.state_reason);
  if (!spoken || brief.source === 'facts') return undefined;
  // It can be a whole summary in markdown, and a card has four lines.
  return brief.current_state.replaceAll(BLOCK_MARKS, '').trim() || undefined;
}

function Tick({ task }: { task: TaskRow }): ReactNode {
  const session = useSession();
  const selected = useIsSelected(task.id);
  if (!selected && !Object.values(STEPS).some((step) => step.offered(task, session))) return null;
  return (
    <label className="tick">
      <input
        type="checkbox"
        aria-label={`Select ${task.name}`}
        checked={selected}
        onChange={(event) => select(task, event.target.checked)}
      />
    </label>
  );
}

function NextStep({ task }: { task: TaskRow }): ReactNode {
  const session = useSession();
  const draft = followUpDrafts.useOne(task.id);
  const retry = useTaskAction(task.id, { mutationFn: () => STEPS.retry.take(task) });
  const brief = task.status === 'done' || task.question ? undefined : currentBrief(task);
  return (
    <>
      {brief?.next_step && (
        <p className="card-step">
          <strong>Next:</strong> <Sentence text={brief.next_step} />
        </p>
      )}
      {brief && STEPS.retry.offered(task, session) && (
        <button
          type="button"
          className="button"
          disabled={retry.isPending}
          onClick={() => retry.mutate()}
        >
          Retry
        </button>
      )}
      <Problem error={retry.error} />
      {brief && !draft && <GoOn task={task} />}
      {(brief ?? draft) && maySteer(session, task) && (
        <Fold label="Reply" startsOpen={draft !== undefined}>
          <FollowUpForm task={task} />
        </Fold>
      )}
    </>
  );
}

/** Work that the agent itself left unfinished has no step to retry, so it gets a follow-up. */
function GoOn({ task }: { task: TaskRow }): ReactNode {
  const { id, rev, state, state_reason, status, pin } = task;
  const session = useSession();
  const send = useTaskAction(id, {
    mutationFn: () => api.sendMessage(id, { content: GO_ON }, { idempotencyKey: `${id}-${rev}` }),
  });
  const unfinished = state === 'completed' && status === 'waiting_on_you' && !state_reason && !pin;
  if (!unfinished || !maySteer(session, task)) return null;
  return (
    <>
      <button
        type="button"
        className="button"
        disabled={send.isPending}
        onClick={() => send.mutate()}
      >
        Send “{GO_ON}”
      </button>
      <Problem error={send.error} />
    </>
  );
}
