import type { Brief } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Fact } from '../ui/Fact.tsx';
import { VerifyResult } from './VerifyResult.tsx';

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
