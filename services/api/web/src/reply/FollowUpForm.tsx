import type { TaskRow } from '@debrief/shared/client';
import { type ReactNode, useEffect } from 'react';
import { AttachButton, AttachedFiles, takingFiles } from '../attach/Attach.tsx';
import { areUploaded, type ChangeFiles, isAboutFile } from '../attach/files.ts';
import { faultsOf } from '../data/faults.ts';
import { replyKey, useTaskAction } from '../data/refresh.ts';
import { Form, TextArea } from '../ui/Form.tsx';
import { plural } from '../ui/format.ts';
import { Problem } from '../ui/Loaded.tsx';
import { type FollowUpDraft, followUpDrafts, type LineComment } from './drafts.ts';
import {
  contentOf,
  editFollowUp,
  NO_WORDS,
  placeOf,
  sendFollowUp,
  setComment,
} from './follow-up.ts';

export function FollowUpForm({ task }: { task: TaskRow }): ReactNode {
  const draft = followUpDrafts.useOne(task.id);
  const { text, comments, files } = draft ?? NO_WORDS;
  const written = comments.filter((comment) => comment.text.trim());
  const send = useTaskAction(task.id, {
    mutationKey: replyKey(task.id),
    mutationFn: (sent: FollowUpDraft) => sendFollowUp(task, sent),
  });
  const mustAnswer = task.state === 'awaiting_answer';
  const hasWords = draft && contentOf(draft) !== '';
  const ready = hasWords && areUploaded(files) && !mustAnswer ? draft : undefined;
  const changeFiles: ChangeFiles = (change) =>
    editFollowUp(task, { files: change(followUpDrafts.get(task.id)?.files ?? []) });

  // A follow-up whose reply was lost turned out to be stored, so the error no longer holds.
  const { isError, reset } = send;
  useEffect(() => {
    if (isError && !draft) reset();
  }, [isError, draft, reset]);

  return (
    <Form
      className="answer-form"
      busy={send.isPending}
      onSend={() => ready && send.mutate(ready)}
      {...takingFiles(changeFiles)}
    >
      <TextArea
        aria-label="Follow-up message"
        placeholder={`Tell the agent what to do ${files.length > 0 ? 'with the files' : 'next'}`}
        rows={2}
        readOnly={send.isPending}
        value={text}
        onChange={(event) => editFollowUp(task, { text: event.target.value })}
      />
      {written.length > 0 && <Comments task={task} comments={written} />}
      <AttachedFiles files={files} onChange={changeFiles} />
      {mustAnswer && (
        <p className="notice" role="alert">
          The agent has asked a question. Answer it first: this follow-up is kept, and not sent.
        </p>
      )}
      <div className="send-row">
        <AttachButton onChange={changeFiles} />
        <button type="submit" className="button primary" disabled={send.isPending || !ready}>
          {task.state === 'running' ? 'Interrupt and send' : 'Send follow-up'}
          {written.length > 0 && ` with ${plural(written.length, 'comment')}`}
        </button>
      </div>
      {!faultsOf(send.error).some(isAboutFile) && <Problem error={send.error} />}
    </Form>
  );
}

/** All that will be sent is on show, even a comment on a line that the diff no longer has. */
function Comments({ task, comments }: { task: TaskRow; comments: LineComment[] }): ReactNode {
  return (
    <ul className="comments" aria-label="Comments to send">
      {comments.map((comment) => (
        <li key={`${placeOf(comment)} ${comment.code}`}>
          <div>
            <p className="code-line">{placeOf(comment)}</p>
            <blockquote className="code-line muted">{comment.code}</blockquote>
            <p className="as-typed">{comment.text}</p>
          </div>
          <button
            type="button"
            className="button quiet"
            aria-label={`Remove the comment on ${placeOf(comment)}`}
            onClick={() => setComment(task, comment, undefined)}
          >
            Remove
          </button>
        </li>
      ))}
    </ul>
  );
}
