import type { Brief, Verify } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Fold } from '../ui/Fold.tsx';
import { Fact } from '../ui/Panel.tsx';
import { Output } from '../ui/Text.tsx';

export function Evidence({ evidence }: Pick<Brief, 'evidence'>): ReactNode {
  return (
    <>
      <Fact label="Verify">{evidence.verify && <VerifyResult verify={evidence.verify} />}</Fact>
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
