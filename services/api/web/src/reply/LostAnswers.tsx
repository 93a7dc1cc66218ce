import { useIsMutating } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { isRefusal } from '../data/api.ts';
import { useTask } from '../data/queries.ts';
import { Output } from '../ui/Output.tsx';
import { choicesOf } from './answer.ts';
import { answerKey } from './AnswerForm.tsx';
import { type AnswerDraft, dropAnswerDraft, useAnswerDrafts } from './drafts.ts';

/** Answers whose question closed first. They show on every page, since their form is gone. */
export function LostAnswers(): ReactNode {
  return useAnswerDrafts().map((draft) => (
    <LostAnswer key={`${draft.taskId} ${draft.questionId}`} draft={draft} />
  ));
}

function LostAnswer({ draft }: { draft: AnswerDraft }): ReactNode {
  const { data: task, error } = useTask(draft.taskId);
  // The news of one's own answer can outrun the reply to it.
  const sending = useIsMutating({ mutationKey: answerKey(draft.taskId) }) > 0;
  const closed = task && task.rev > draft.rev && task.question?.id !== draft.questionId;
  if (sending || !(closed || isRefusal(error, 404))) return null;

  return (
    <div className="toast stack" role="alert">
      <p>
        <strong>Your answer was not sent.</strong> The question in{' '}
        <Link href={`/tasks/${draft.taskId}`}>{task?.name ?? 'a deleted task'}</Link> was already
        answered or closed. You wrote:
      </p>
      <Output text={draft.parts.flatMap(choicesOf).join('\n')} />
      <button type="button" className="button" onClick={() => dropAnswerDraft(draft)}>
        Dismiss
      </button>
    </div>
  );
}
