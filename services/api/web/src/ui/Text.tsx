/* oxlint-disable jsx-a11y/no-noninteractive-tabindex -- output can scroll, so the keyboard must reach it */
import { type ReactNode, useEffect, useRef } from 'react';
import { cleanOutput, findFailure } from './terminal.ts';

/** A reason or an error. Only its `code` is marked up: full markdown would mangle paths and globs. */
export function Sentence({ text }: { text: string }): ReactNode {
  return cleanOutput(text)
    .split(/`([^`\n]+)`/)
    .map((piece, index) => (index % 2 === 1 ? <code key={index}>{piece}</code> : piece));
}

/** What a program printed. */
export function Output({ text }: { text: string }): ReactNode {
  return (
    <pre className="output" tabIndex={0}>
      {cleanOutput(text)}
    </pre>
  );
}

/** What a program printed as it failed. It opens at the failure. */
export function FailedOutput({ text }: { text: string }): ReactNode {
  const lines = cleanOutput(text).split('\n');
  const at = Math.max(0, findFailure(lines));
  const mark = useRef<HTMLElement>(null);
  // `scrollIntoView` would scroll the page too.
  useEffect(() => {
    const box = mark.current?.parentElement;
    box?.scrollTo({ top: (mark.current?.offsetTop ?? 0) - box.clientHeight / 3 });
  }, [text]);
  return (
    <pre className="output failed-output" tabIndex={0}>
      {lines
        .slice(0, at)
        .map((line) => `${line}\n`)
        .join('')}
      <mark ref={mark}>{lines[at]}</mark>
      {['', ...lines.slice(at + 1)].join('\n')}
    </pre>
  );
}
