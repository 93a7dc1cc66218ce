import type { ReactNode } from 'react';

/** A reason or an error. Only its `code` is marked up: full markdown would mangle paths and globs. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text
    .split(/`([^`\n]+)`/)
    .map((piece, index) => (index % 2 === 1 ? <code key={index}>{piece}</code> : piece));
}
