import type { Task } from '@debrief/shared/client';
import { useIsMutating } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { isRefusal } from '../data/api.ts';
import { useTask } from '../data/queries.ts';
import { Output } from '../ui/Text.tsx';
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
  // The stream can report our own answer before the request that sent it returns.
  const sending = useIsMutating({ mutationKey: answerKey(draft.taskId) }) > 0;
  const closed = task && task.rev > draft.rev && task.question?.id !== draft.questionId;
  const arrived = task !== undefined && isStored(draft, task);
  useEffect(() => {
    if (arrived) dropAnswerDraft(draft);
  }, [arrived, draft]);
  if (sending || arrived || !(closed || isRefusal(error, 404))) return null;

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

/** The answer may have been taken although the reply to it was lost. */
function isStored({ questionId, parts }: AnswerDraft, { interactions = [] }: Task): boolean {
  const stored = interactions.find(
    ({ type, tool_use_id }) => type === 'answer' && tool_use_id === questionId,
  );
  const given = stored?.answers?.map(({ answer }) => answer).join('\n') ?? stored?.content;
  return given === parts.map((part) => choicesOf(part).join(', ')).join('\n');
}
