import { type ReactNode, useState } from 'react';

interface Props {
  label: ReactNode;
  startsOpen?: boolean;
  className?: string;
  onToggle?: (open: boolean) => void;
  children: ReactNode;
}

/** Its content costs nothing while it is closed. */
export function Fold({
  label,
  startsOpen = false,
  className,
  onToggle,
  children,
}: Props): ReactNode {
  const [open, setOpen] = useState(startsOpen);
  return (
    <details
      className={className}
      open={open}
      onToggle={({ currentTarget }) => {
        setOpen(currentTarget.open);
        onToggle?.(currentTarget.open);
      }}
    >
      <summary>{label}</summary>
      {open && children}
    </details>
  );
}
