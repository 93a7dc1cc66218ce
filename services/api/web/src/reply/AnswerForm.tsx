import type { Answer, Question, TaskRow } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { useTaskAction } from '../data/refresh.ts';
import { Form } from '../ui/Form.tsx';
import { Problem } from '../ui/Loaded.tsx';
import { BLANK, toAnswer, withPick, withText } from './answer.ts';
import { dropAnswerDraft, type Part, saveAnswerDraft, useAnswerDraft } from './drafts.ts';
import { QuestionPart } from './QuestionPart.tsx';

export const answerKey = (taskId: string): string[] => ['answer', taskId];

export function AnswerForm({ task, question }: { task: TaskRow; question: Question }): ReactNode {
  const { items } = question;
  const id = { taskId: task.id, questionId: question.id };
  const parts = useAnswerDraft(id)?.parts ?? items.map(() => BLANK);
  const answer = toAnswer(items, parts);
  const oneClick = items.length === 1 && !items[0]?.multi_select;

  const send = useTaskAction(task.id, {
    mutationKey: answerKey(task.id),
    mutationFn: (body: Answer) => api.answer(task.id, { ...body, question_id: question.id }),
    onSuccess: () => dropAnswerDraft(id),
  });
  const busy = send.isPending || send.isSuccess;

  const save = (index: number, part: Part): void =>
    saveAnswerDraft({ ...id, rev: task.rev, parts: parts.with(index, part) });

  return (
    <Form className="answer-form" busy={busy} onSend={() => answer && send.mutate(answer)}>
      {items.map((item, index) => {
        const part = parts[index] ?? BLANK;
        const pick = (label: string): void => {
          save(index, oneClick ? { ...part, picked: [label] } : withPick(item, part, label));
          if (oneClick) send.mutate({ answers: [label] });
        };
        return (
          <QuestionPart
            key={index}
            item={item}
            part={part}
            toggles={!oneClick}
            busy={busy}
            onPick={pick}
            onType={(text) => save(index, withText(item, part, text))}
          />
        );
      })}
      <button type="submit" className="button primary" disabled={busy || !answer}>
        Send answer
      </button>
      <Problem error={send.error} />
    </Form>
  );
}
