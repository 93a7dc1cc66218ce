import type { TaskRow } from '@debrief/shared/client';
import { memo, type ReactNode } from 'react';
import { Link } from 'wouter';
import { AnswerForm } from '../reply/AnswerForm.tsx';
import { useFollowUpDraft } from '../reply/drafts.ts';
import { FollowUpForm } from '../reply/FollowUpForm.tsx';
import { explain, presentBrief } from '../task/standing.ts';
import { VerdictMark } from '../task/VerdictMark.tsx';
import { Fold } from '../ui/Fold.tsx';
import { formatCost } from '../ui/format.ts';
import { Sentence } from '../ui/Sentence.tsx';
import { Tags } from '../ui/Tags.tsx';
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
        <VerdictMark task={task} />
        <span>{task.agent.type}</span>
        {cost && <span>{cost}</span>}
        <Age at={task.updated_at} />
        <Tags tags={task.tags} />
      </footer>
    </article>
  );
});

/** Of finished work, what was done says more than why it counts as done. */
function gistOf(task: TaskRow): string {
  const achieved = task.status === 'done' && !task.pin && task.brief?.current_state;
  return achieved || explain(task);
}

function NextStep({ task }: { task: TaskRow }): ReactNode {
  const draft = useFollowUpDraft(task.id);
  const brief = presentBrief(task);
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
