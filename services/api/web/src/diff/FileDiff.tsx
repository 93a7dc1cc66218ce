import { useQuery } from '@tanstack/react-query';
import { memo, type KeyboardEvent, type ReactNode, useCallback, useMemo } from 'react';
import {
  type ChangeData,
  Decoration,
  Diff,
  getChangeKey,
  type GutterOptions,
  Hunk,
  parseDiff,
} from 'react-diff-view';
import { followUpDrafts } from '../reply/drafts.ts';
import { isSameLine, type Line, placeOf } from '../reply/follow-up.ts';
import { Fold } from '../ui/Fold.tsx';
import type { PatchFile } from './patch.ts';

const QUOTED_CHARS = 200;
/** The parser is trusted with hunks only: it misreads binary patches, and quoted or spaced names. */
const HEADER = 'diff --git a/f b/f\nindex 0..0 100644\n--- a/f\n+++ b/f\n';

interface Props {
  taskId: string;
  file: PatchFile;
  /** Absent for someone who may not comment. With no text, it removes the comment. */
  onComment?: (line: Line, text: string | undefined) => void;
}

export const FileDiff = memo(function FileDiff(props: Props): ReactNode {
  const { file } = props;
  const label = <FileLabel file={file} />;
  if (!file.text && !file.cut) return <p className="file-diff file-label">{label}</p>;
  return (
    <Fold className="file-diff" label={label} startsOpen={file.startsOpen}>
      {file.text && <Lines {...props} />}
      {file.cut && <p className="file-cut muted">The rest is only in the patch. Download it.</p>}
    </Fold>
  );
});

export function FileLabel({ file }: { file: PatchFile }): ReactNode {
  return (
    <>
      <span className="file-path">{file.path}</span>
      {file.note && <span className="muted">{file.note}</span>}
      {file.added > 0 && <span className="good">+{file.added}</span>}
      {file.removed > 0 && <span className="bad">−{file.removed}</span>}
    </>
  );
}

function Lines({ taskId, file: { path, text }, onComment }: Props): ReactNode {
  const hunks = useMemo(() => parseDiff(HEADER + text)[0]?.hunks ?? [], [text]);
  const { data: colour } = useQuery({
    queryKey: ['colours'],
    queryFn: async () => (await import('./colours.ts')).colour,
    staleTime: 'static',
  });
  const tokens = useMemo(() => colour?.(path, hunks), [colour, path, hunks]);
  const comments = followUpDrafts.useOne(taskId)?.comments.filter((each) => each.path === path);

  const renderGutter = useCallback(
    ({ change, side, renderDefault }: GutterOptions): ReactNode => {
      if (!onComment || side !== (change.type === 'delete' ? 'old' : 'new')) return renderDefault();
      const line = lineOf(path, change);
      const open = (): void => {
        const written = followUpDrafts.get(taskId)?.comments.some((each) => isSameLine(each, line));
        if (!written) onComment(line, '');
      };
      return (
        <button
          type="button"
          aria-label={`Comment on ${placeOf(line)}`}
          // A file is one stop for the Tab key, and the arrows go through its lines.
          tabIndex={change === hunks[0]?.changes[0] ? 0 : -1}
          onKeyDown={stepThroughLines}
          onClick={open}
        >
          {renderDefault()}
        </button>
      );
    },
    [taskId, path, hunks, onComment],
  );

  const widgets: Record<string, ReactNode> = {};
  for (const change of comments?.length ? hunks.flatMap((hunk) => hunk.changes) : []) {
    const line = lineOf(path, change);
    const comment = comments?.find((each) => isSameLine(each, line));
    if (!comment) continue;
    widgets[getChangeKey(change)] = (
      <textarea
        aria-label={`Your comment on ${placeOf(line)}`}
        placeholder="Sent with your follow-up, below the diff"
        rows={2}
        // oxlint-disable-next-line jsx-a11y/no-autofocus -- it was opened to be typed in
        autoFocus={comment.text === ''}
        value={comment.text}
        onChange={(event) => onComment?.(line, event.target.value)}
        onBlur={(event) => event.target.value === '' && onComment?.(line, undefined)}
      />
    );
  }

  return (
    <Diff viewType="unified" diffType="modify" {...{ hunks, tokens, widgets, renderGutter }}>
      {(shown) =>
        shown.flatMap((hunk) => [
          <Decoration key={`above ${hunk.content}`}>{hunk.content}</Decoration>,
          <Hunk key={hunk.content} hunk={hunk} />,
        ])
      }
    </Diff>
  );
}

function lineOf(path: string, change: ChangeData): Line {
  const line = change.type === 'normal' ? change.newLineNumber : change.lineNumber;
  const code = Array.from(change.content.trim()).slice(0, QUOTED_CHARS).join('');
  return { path, line, removed: change.type === 'delete', code };
}

function stepThroughLines(event: KeyboardEvent<HTMLButtonElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget.closest('table')?.querySelectorAll('button') ?? [])];
  buttons[buttons.indexOf(event.currentTarget) + step]?.focus();
}
