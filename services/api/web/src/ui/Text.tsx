/* oxlint-disable jsx-a11y/no-noninteractive-tabindex -- output can scroll, so the keyboard must reach it */
import { type ReactNode, useEffect, useRef } from 'react';
import { isEmphasis } from './literal-marks.ts';
import { cleanOutput, findFailure } from './terminal.ts';

/** `code`, **bold** or a [link](to somewhere). */
const MARKED =
  /`([^`\n]+)`|\*{2,3}(?=\S)((?:[^*`\n]|`[^`\n]+`)+)\*{2,3}|\[([^[\]\n]+)\]\(https?:[^\s()]+\)/g;

/** A reason, an error or an agent's sentence. Full markdown would mangle paths and globs. */
export function Sentence({ text }: { text: string }): ReactNode {
  const source = cleanOutput(text);
  const pieces: ReactNode[] = [];
  let done = 0;
  for (const { 0: whole, 1: code, 2: bold, 3: linked, index } of source.matchAll(MARKED)) {
    const end = index + whole.length;
    if (bold && !isEmphasis(source, index, end)) continue;
    pieces.push(
      source.slice(done, index),
      code && <code key={index}>{code}</code>,
      bold && (
        <strong key={index}>
          <Sentence text={bold} />
        </strong>
      ),
      linked && <Sentence key={index} text={linked} />,
    );
    done = end;
  }
  return [...pieces, source.slice(done)];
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
