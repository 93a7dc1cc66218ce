import type { Answer, Question, TaskRow } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { replyKey, useTaskAction } from '../data/refresh.ts';
import { maySteer, useSession } from '../data/session.ts';
import { Form } from '../ui/Form.tsx';
import { Problem } from '../ui/Loaded.tsx';
import { BLANK, toAnswer, withPick } from './answer.ts';
import { answerDrafts, answerId, type Part, saveAnswerDraft } from './drafts.ts';
import { AskedPart, QuestionPart } from './QuestionPart.tsx';

export function AnswerForm({ task, question }: { task: TaskRow; question: Question }): ReactNode {
  const { items } = question;
  const id = { taskId: task.id, questionId: question.id };
  const drafted = answerDrafts.useOne(answerId(id))?.parts ?? items.map(() => BLANK);
  const oneClick = items.length === 1 && !items[0]?.multi_select;
  // An option that answers in one click never shows as pressed. If its request failed, it must
  // not go along with the next one.
  const parts = oneClick ? drafted.map(({ text }) => ({ text, picked: [] })) : drafted;

  const send = useTaskAction(task.id, {
    mutationKey: replyKey(task.id),
    mutationFn: (body: Answer) => api.answer(task.id, { ...body, question_id: question.id }),
    onSuccess: () => answerDrafts.set(answerId(id), undefined),
  });
  const busy = send.isPending || send.isSuccess;

  const save = (next: Part[]): void => saveAnswerDraft({ ...id, rev: task.rev, parts: next });
  const submit = (next: Part[]): void => {
    const answer = toAnswer(next);
    if (!answer) return;
    save(next);
    send.mutate(answer);
  };

  if (!maySteer(useSession(), task)) {
    return items.map((item, index) => <AskedPart key={index} item={item} />);
  }
  return (
    <Form className="answer-form" data-steady busy={busy} onSend={() => submit(parts)}>
      {items.map((item, index) => {
        const part = parts[index] ?? BLANK;
        const onPick = oneClick ? submit : save;
        return (
          <QuestionPart
            key={index}
            item={item}
            part={part}
            toggles={!oneClick}
            busy={busy}
            onPick={(label) => onPick(parts.with(index, withPick(item, part, label)))}
            onType={(text) => save(parts.with(index, { ...part, text }))}
          />
        );
      })}
      <button type="submit" className="button primary" disabled={busy || !toAnswer(parts)}>
        Send answer
      </button>
      <Problem error={send.error} />
    </Form>
  );
}
