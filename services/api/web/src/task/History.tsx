import type { Cause, Interaction, Task } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { AskedPart } from '../reply/QuestionPart.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Time } from '../ui/Time.tsx';
import { Attachments } from './Attachments.tsx';

const TYPES: Record<Interaction['type'], string> = {
  question: 'Question',
  answer: 'Answer',
  follow_up: 'Follow-up',
};

/** Follow-ups that no user of Debrief wrote. */
const CAUSES: Record<Cause, string> = {
  nudge: 'Nudge',
  review: "Reviewer's findings",
  merge: 'Sent back from the merge',
  forge: 'From the pull request',
};

/** Only one question is open at a time, so the stored order puts each answer under its question. */
export function History({ task }: { task: Task }): ReactNode {
  const { interactions = [] } = task;
  if (interactions.length === 0) return null;
  return (
    <Panel title="Q&A History">
      <ol className="qa-timeline">
        {interactions.map((interaction, index) => {
          const { type, by, on_behalf_of, timestamp, attachments = [] } = interaction;
          // An answer has no `cause`, but can come from a comment on the pull request.
          const cause = interaction.cause ?? (by?.startsWith('forge:') ? 'forge' : undefined);
          return (
            <li key={index} className="qa-item" data-type={type} data-cause={cause}>
              <p className="meta">
                <strong>{cause ? CAUSES[cause] : TYPES[type]}</strong>{' '}
                {by && (
                  <span>
                    by {by}
                    {on_behalf_of && ` for ${on_behalf_of}`}{' '}
                  </span>
                )}
                <Time at={timestamp} />
              </p>
              <Content interaction={interaction} />
              {attachments.length > 0 && <Attachments task={task} ids={attachments} />}
            </li>
          );
        })}
      </ol>
    </Panel>
  );
}

/** Agents write markdown. People's words are shown as they typed them. */
function Content({ interaction }: { interaction: Interaction }): ReactNode {
  const { type, content, items, answers = [] } = interaction;
  if (items) return items.map((item, index) => <AskedPart key={index} item={item} />);
  if (type === 'question') return <Markdown text={content} />;
  if (answers.length < 2) return <p className="said">{content}</p>;
  return answers.map(({ question, answer }, index) => (
    <div key={index} className="question-part">
      <Markdown text={question} />
      <p className="said">{answer}</p>
    </div>
  ));
}
