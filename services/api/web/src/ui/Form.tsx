import type { ComponentProps, KeyboardEvent, ReactNode } from 'react';

interface Props extends ComponentProps<'form'> {
  /** While true, the form is not sent again. */
  busy: boolean;
  onSend: (form: HTMLFormElement) => void;
}

export function Form({ busy, onSend, ...form }: Props): ReactNode {
  return (
    <form
      {...form}
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) onSend(event.currentTarget);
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
