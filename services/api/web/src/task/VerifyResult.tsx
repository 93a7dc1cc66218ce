import type { Verify } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Fold } from '../ui/Fold.tsx';
import { Output } from '../ui/Output.tsx';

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
