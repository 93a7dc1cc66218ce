import type { ReactNode } from 'react';

/** A reason or an error. Only its `code` is marked up: full markdown would mangle paths and globs. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text
    .split(/`([^`\n]+)`/)
    .map((piece, index) => (index % 2 === 1 ? <code key={index}>{piece}</code> : piece));
}

// oxlint-disable-next-line no-control-regex
const TERMINAL_STYLING = /\u001b\[[\d;]*[mK]/g;

/** What a program printed. It can scroll, so the keyboard must reach it. */
export function Output({ text }: { text: string }): ReactNode {
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex
    <pre className="output" tabIndex={0}>
      {text.replace(TERMINAL_STYLING, '')}
    </pre>
  );
}
