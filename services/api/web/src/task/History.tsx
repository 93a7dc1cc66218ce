import type { Interaction } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Markdown } from '../ui/Markdown.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Time } from '../ui/Time.tsx';

const TYPES: Record<Interaction['type'], string> = {
  question: 'Question',
  answer: 'Answer',
  follow_up: 'Follow-up',
};

/** Only one question is open at a time, so the stored order puts each answer under its question. */
export function History({ interactions }: { interactions: Interaction[] }): ReactNode {
  return (
    <Panel title="Q&A History">
      <ol className="qa-timeline">
        {interactions.map((interaction, index) => (
          <li key={index} className="qa-item" data-type={interaction.type}>
            <p className="meta">
              <strong>{TYPES[interaction.type]}</strong>{' '}
              {interaction.by && <span>by {interaction.by} </span>}
              <Time at={interaction.timestamp} />
            </p>
            <Content interaction={interaction} />
          </li>
        ))}
      </ol>
    </Panel>
  );
}

/** Agents write markdown. People's words are shown as they typed them. */
function Content({ interaction }: { interaction: Interaction }): ReactNode {
  const { type, content } = interaction;
  return type === 'question' ? <Markdown text={content} /> : <p className="said">{content}</p>;
}
