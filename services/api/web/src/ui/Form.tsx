import { type ComponentProps, type KeyboardEvent, type ReactNode, useId, useRef } from 'react';

interface Props extends ComponentProps<'form'> {
  /** While true, the form is not sent again. */
  busy: boolean;
  onSend: (form: HTMLFormElement) => void;
}

export function Form({ busy, onSend, ...form }: Props): ReactNode {
  // `busy` arrives with the next render, and a second click can come before that.
  const justSent = useRef(false);
  return (
    <form
      {...form}
      onSubmit={(event) => {
        event.preventDefault();
        if (busy || justSent.current) return;
        onSend(event.currentTarget);
        justSent.current = true;
        setTimeout(() => {
          justSent.current = false;
        });
      }}
    />
  );
}

/** Ctrl+Enter or ⌘+Enter sends its form. */
export function TextArea(props: ComponentProps<'textarea'>): ReactNode {
  return <textarea {...props} onKeyDown={sendOnShortcut} />;
}

function sendOnShortcut(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
    event.currentTarget.form?.requestSubmit();
  }
}

export interface ControlProps {
  id: string;
  'aria-invalid': boolean;
  'aria-describedby': string;
}

interface FieldProps {
  label: string;
  hint?: string;
  error?: string;
  children: (control: ControlProps) => ReactNode;
}

export function Field({ label, hint, error, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-invalid': error !== undefined, 'aria-describedby': `${id}-note` })}
      <div id={`${id}-note`} className="field-note">
        {error ? <p role="alert">{error}</p> : hint}
      </div>
    </div>
  );
}
