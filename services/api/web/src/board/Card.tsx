import type { TaskRow } from '@debrief/shared/client';
import { memo, type ReactNode } from 'react';
import { Link } from 'wouter';
import { AnswerForm } from '../reply/AnswerForm.tsx';
import { useFollowUpDraft } from '../reply/drafts.ts';
import { FollowUpForm } from '../reply/FollowUpForm.tsx';
import { Tags, VerdictBadge } from '../task/Badges.tsx';
import { explain, currentBrief } from '../task/explain.ts';
import { Fold } from '../ui/Fold.tsx';
import { formatCost } from '../ui/format.ts';
import { Sentence } from '../ui/Text.tsx';
import { Age } from '../ui/Time.tsx';

export const Card = memo(function Card({ task }: { task: TaskRow }): ReactNode {
  const asking = task.status === 'waiting_on_you' && task.question;
  const cost = formatCost(task.cost_usd);
  return (
    <article className="card">
      <h3>
        <Link href={`/tasks/${task.id}`}>{task.name}</Link>
      </h3>
      {(!asking || task.pin) && (
        <p className="card-why">
          <Sentence text={gistOf(task)} />
        </p>
      )}
      {asking ? (
        <AnswerForm key={asking.id} task={task} question={asking} />
      ) : (
        <NextStep task={task} />
      )}
      <footer className="meta">
        <VerdictBadge task={task} />
        <span>{task.agent.type}</span>
        {cost && <span>{cost}</span>}
        <Age at={task.updated_at} />
        <Tags tags={task.tags} />
      </footer>
    </article>
  );
});

/** A done task's card says what was done, which is more useful than why it counts as done. */
function gistOf(task: TaskRow): string {
  const achieved = task.status === 'done' && !task.pin && task.brief?.current_state;
  return achieved || explain(task);
}

function NextStep({ task }: { task: TaskRow }): ReactNode {
  const draft = useFollowUpDraft(task.id);
  const brief = currentBrief(task);
  if (!brief || task.status === 'done' || task.question) return null;
  return (
    <>
      {brief.next_step && (
        <p className="card-step">
          <strong>Next:</strong> <Sentence text={brief.next_step} />
        </p>
      )}
      <Fold label="Reply" startsOpen={draft !== ''}>
        <FollowUpForm task={task} />
      </Fold>
    </>
  );
}
