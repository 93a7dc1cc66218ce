import type { Brief, Review, Verify } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Fold } from '../ui/Fold.tsx';
import { Fact } from '../ui/Panel.tsx';
import { Output } from '../ui/Text.tsx';

export function Evidence({ evidence }: Pick<Brief, 'evidence'>): ReactNode {
  return (
    <>
      <Fact label="Verify">{evidence.verify && <VerifyResult verify={evidence.verify} />}</Fact>
      <Fact label="Review">{evidence.review && <ReviewResult review={evidence.review} />}</Fact>
      <Fact label="Flags">{listOf(evidence.flags?.map(({ detail }) => detail))}</Fact>
      <Fact label="Protected paths">{listOf(evidence.protected)}</Fact>
      <Fact label="Open to-dos">{listOf(evidence.open_todos)}</Fact>
      <Fact label="Denied tools">{listOf(evidence.denied_tools)}</Fact>
      <Fact label="Push error">{evidence.push_error}</Fact>
      <Fact label="Notes">{listOf(evidence.notes)}</Fact>
    </>
  );
}

function listOf(items: string[] = []): ReactNode {
  return (
    items.length > 0 && (
      <ul>
        {items.map((item, index) => (
          <li key={index}>{item}</li>
        ))}
      </ul>
    )
  );
}

function ReviewResult({ review }: { review: Review }): ReactNode {
  const { agent, verdict, findings, report } = review;
  const approved = verdict === 'approved';
  const label = (
    <span>
      {agent}{' '}
      <strong className={approved ? 'good' : 'bad'}>
        {approved ? 'approved' : 'asks for changes'}
      </strong>
    </span>
  );
  return (
    <Fold label={label} startsOpen={!approved}>
      <Output text={[findings, report].filter(Boolean).join('\n\n') || 'It gave no report.'} />
    </Fold>
  );
}

export function VerifyResult({ verify }: { verify: Verify }): ReactNode {
  const passed = verify.exit_code === 0;
  const label = (
    <span>
      <code>{verify.command}</code>{' '}
      <strong className={passed ? 'good' : 'bad'}>
        {passed ? 'passed' : `failed with exit code ${verify.exit_code}`}
      </strong>
    </span>
  );
  return (
    <Fold label={label} startsOpen={!passed}>
      <Output text={verify.output || 'It printed nothing.'} />
    </Fold>
  );
}
