import type { Review, Task, Verify } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Fold } from '../ui/Fold.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Fact, Panel } from '../ui/Panel.tsx';
import { FailedOutput, Output } from '../ui/Text.tsx';
import { PROOFS } from './Badges.tsx';
import { currentBrief } from './explain.ts';

/** A runner keeps the last 16 KB of a check's output, less any character that the cut splits. */
const CUT_BYTES = 16_000;

export function Evidence({ task }: { task: Task }): ReactNode {
  const { proof, evidence = {} } = currentBrief(task) ?? {};
  if (!proof && Object.values(evidence).flat().length === 0) return null;
  return (
    <Panel title="Proof">
      {proof && <p>{PROOFS[proof][1]}.</p>}
      <dl className="facts">
        <Fact label="Verify">{evidence.verify && <VerifyResult verify={evidence.verify} />}</Fact>
        <Fact label="Review">{evidence.review && <ReviewResult review={evidence.review} />}</Fact>
        <Fact label="Flags">{listOf(evidence.flags?.map(({ detail }) => detail))}</Fact>
        <Fact label="Not saved">
          {listOf(
            evidence.unsaved?.map(
              ({ path, detail }) => `${path === '.' ? 'The workspace' : path} ${detail}`,
            ),
          )}
        </Fact>
        <Fact label="Protected paths">{listOf(evidence.protected)}</Fact>
        <Fact label="Result error">{evidence.result_error}</Fact>
        <Fact label="Open to-dos">{listOf(evidence.open_todos)}</Fact>
        <Fact label="Denied tools">{listOf(evidence.denied_tools)}</Fact>
        <Fact label="Refused hosts">{listOf(evidence.refused_hosts)}</Fact>
        <Fact label="Held workflows">{listOf(evidence.held_workflows)}</Fact>
        <Fact label="Push error">{evidence.push_error}</Fact>
        <Fact label="Notes">{listOf(evidence.notes)}</Fact>
      </dl>
    </Panel>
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
      <Markdown text={[findings, report].filter(Boolean).join('\n\n') || 'It gave no report.'} />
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
      {new Blob([verify.output]).size > CUT_BYTES && (
        <p className="small muted">This is only the end. The run's stderr has all of it.</p>
      )}
      {passed || !verify.output ? (
        <Output text={verify.output || 'It printed nothing.'} />
      ) : (
        <FailedOutput text={verify.output} />
      )}
    </Fold>
  );
}
