import type { TaskRow } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { useTaskAction } from '../data/refresh.ts';
import { Form, TextArea } from '../ui/Form.tsx';
import { Problem } from '../ui/Loaded.tsx';
import { saveFollowUpDraft, useFollowUpDraft } from './drafts.ts';

export function FollowUpForm({ task }: { task: TaskRow }): ReactNode {
  const text = useFollowUpDraft(task.id);
  const content = text.trim();
  const interrupt = task.state === 'running';
  const send = useTaskAction(task.id, {
    mutationFn: () => api.sendMessage(task.id, { content, interrupt }),
    onSuccess: () => saveFollowUpDraft(task.id, ''),
  });

  return (
    <Form className="answer-form" busy={send.isPending} onSend={() => content && send.mutate()}>
      <TextArea
        aria-label="Follow-up message"
        placeholder="Tell the agent what to do next"
        rows={2}
        readOnly={send.isPending}
        value={text}
        onChange={(event) => saveFollowUpDraft(task.id, event.target.value)}
      />
      <button type="submit" className="button primary" disabled={send.isPending || !content}>
        {interrupt ? 'Interrupt and send' : 'Send follow-up'}
      </button>
      <Problem error={send.error} />
    </Form>
  );
}
