import type { NewToken } from '@debrief/shared/client';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { BASE } from '../data/base.ts';
import { Field } from '../ui/Form.tsx';
import { Panel } from '../ui/Panel.tsx';

export function Secret({ token, onDone }: { token: NewToken; onDone: () => void }): ReactNode {
  // At the top, since a double click on Create token must not close it unread.
  const done = (
    <button type="button" className="button" onClick={onDone}>
      I have copied it
    </button>
  );
  return (
    <Panel title={`The token ${token.name} is ready`} aside={done}>
      <p className="notice" role="alert">
        <strong>Copy its secret now.</strong> Debrief stores only a hash, so it is never shown
        again.
      </p>
      <Copyable label="Secret" text={token.secret} />
      <Copyable label="Sign-in link" text={`${location.origin}${BASE}/#token=${token.secret}`} />
    </Panel>
  );
}

function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  const copy = useMutation({ mutationFn: () => navigator.clipboard.writeText(text), gcTime: 0 });
  // A page served over plain HTTP has no clipboard.
  const failure = copy.isError ? 'The browser refused. Select the text and copy it.' : undefined;
  return (
    <Field label={label} error={failure}>
      {(control) => (
        <div className="copyable">
          <input {...control} readOnly value={text} onFocus={({ target }) => target.select()} />
          <button
            type="button"
            className="button"
            aria-label={`Copy the ${label.toLowerCase()}`}
            onClick={() => copy.mutate()}
          >
            {copy.isSuccess ? 'Copied' : 'Copy'}
          </button>
        </div>
      )}
    </Field>
  );
}
