import { type ReactNode, useEffect, useId, useRef } from 'react';
import { Form } from './Form.tsx';
import { Problem } from './Loaded.tsx';

interface Props {
  title: string;
  /** The label of the button that goes ahead. */
  action: string;
  /** For what cannot be undone. */
  danger?: boolean;
  request: { isPending: boolean; error: Error | null };
  onConfirm: () => void;
  onClose: () => void;
  children?: ReactNode;
}

/** A form in a modal dialog, which is open for as long as it is rendered. */
export function Confirm(props: Props): ReactNode {
  const { title, action, danger, request, onConfirm, onClose, children } = props;
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    if (!dialog.current?.open) dialog.current?.showModal();
  }, []);

  return (
    <dialog ref={dialog} className="confirm" aria-labelledby={id} onClose={onClose}>
      <Form className="stack" busy={request.isPending} onSend={onConfirm}>
        <h2 id={id}>{title}</h2>
        {children}
        <Problem error={request.error} />
        <div className="actions">
          <button type="button" className="button" onClick={() => dialog.current?.close()}>
            Go back
          </button>
          <button
            type="submit"
            className={danger ? 'button danger' : 'button primary'}
            disabled={request.isPending}
          >
            {action}
          </button>
        </div>
      </Form>
    </dialog>
  );
}
