import type { Task } from '@debrief/shared/client';
import { useMutationState, useQueries } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { Link, useLocation } from 'wouter';
import { isRefusal } from '../data/api.ts';
import { taskQuery } from '../data/queries.ts';
import { Output } from '../ui/Text.tsx';
import { isAnswerStored, wordsOf } from './answer.ts';
import {
  type AnswerDraft,
  answerDrafts,
  answerId,
  type FollowUpDraft,
  followUpDrafts,
} from './drafts.ts';
import { contentOf, isFollowUpStored, seenAs } from './follow-up.ts';

/** A reply that was written but not sent, whether it is an answer or a follow-up. */
interface Unsent {
  kind: 'answer' | 'follow-up';
  taskId: string;
  text: string;
  isStored: (task: Task) => boolean;
  /** What has happened to the task that its writer should hear of, if anything has. */
  news: (task: Task) => string | false;
  dismiss: (task: Task) => void;
  drop: () => void;
}

/**
 * Replies whose task moved on first. They show on every page, since their form may be gone, and
 * one at a time, so that they fit on a phone.
 */
export function LostAnswers(): ReactNode {
  const [path] = useLocation();
  const replies = [
    ...Object.values(answerDrafts.useAll()).map(unsentAnswer),
    ...Object.entries(followUpDrafts.useAll()).map(([id, draft]) =>
      unsentFollowUp(id, draft, path === `/tasks/${id}`),
    ),
  ];
  const ids = [...new Set(replies.map(({ taskId }) => taskId))];
  const tasks = useQueries({ queries: ids.map(taskQuery) });
  // The stream can report our own reply before the request that sent it returns.
  const sending = useMutationState({
    filters: { mutationKey: ['reply'], status: 'pending' },
    select: ({ options }) => options.mutationKey?.[1],
  });

  const checked = replies
    .filter(({ taskId }) => !sending.includes(taskId))
    .map((reply) => {
      const { data, error } = tasks[ids.indexOf(reply.taskId)] ?? {};
      if (isRefusal(error, 404)) return { reply, news: 'has been deleted.' };
      const stored = data && reply.isStored(data);
      return { reply, task: data, stored, news: data && !stored && reply.news(data) };
    });
  useEffect(() => {
    for (const { reply, stored } of checked) if (stored) reply.drop();
  });

  const [first, ...others] = checked.filter(({ news }) => news);
  if (!first) return null;
  const { reply, task, news } = first;
  return (
    <div className="toast stack" role="alert">
      <p>
        <strong>Your {reply.kind} was not sent.</strong>{' '}
        {task ? <Link href={`/tasks/${task.id}`}>{task.name}</Link> : 'Its task'} {news} You wrote:
      </p>
      <Output text={reply.text} />
      <div className="spread">
        <span className="small">{others.length > 0 && `${others.length} more after this`}</span>
        <button
          type="button"
          className="button"
          onClick={() => (task ? reply.dismiss(task) : reply.drop())}
        >
          Dismiss
        </button>
      </div>
    </div>
  );
}

function unsentAnswer(draft: AnswerDraft): Unsent {
  const drop = (): void => answerDrafts.set(answerId(draft), undefined);
  return {
    kind: 'answer',
    taskId: draft.taskId,
    text: draft.parts.map(wordsOf).join('\n'),
    isStored: (task) => isAnswerStored(draft, task),
    news: ({ rev, question }) =>
      rev > draft.rev &&
      question?.id !== draft.questionId &&
      'had its question answered or closed first.',
    dismiss: drop,
    drop,
  };
}

/** A follow-up can still be sent later, so dismissing its notice keeps it. */
function unsentFollowUp(taskId: string, draft: FollowUpDraft, formIsShown: boolean): Unsent {
  const { seen } = draft;
  const text = contentOf(draft);
  return {
    kind: 'follow-up',
    taskId,
    text,
    isStored: (task) => isFollowUpStored(draft, task),
    news({ rev, status, question }) {
      if (formIsShown || !text || rev <= seen.rev) return false;
      const kept = 'Your text is kept on its page.';
      if (question && question.id !== seen.question) return `has asked a question. ${kept}`;
      return status !== seen.status && `has moved on. ${kept}`;
    },
    dismiss: (task) => followUpDrafts.set(taskId, { ...draft, seen: seenAs(task) }),
    drop: () => followUpDrafts.set(taskId, undefined),
  };
}
