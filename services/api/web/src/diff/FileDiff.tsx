import { memo, type ReactNode } from 'react';
import { Decoration, Diff, Hunk } from 'react-diff-view';
import { Fold } from '../ui/Fold.tsx';
import type { PatchFile } from './patch.ts';

export const FileDiff = memo(function FileDiff({ file }: { file: PatchFile }): ReactNode {
  const label = (
    <>
      <span className="file-path">{file.path}</span>
      {file.note && <span className="muted">{file.note}</span>}
      {file.added > 0 && <span className="good">+{file.added}</span>}
      {file.removed > 0 && <span className="bad">−{file.removed}</span>}
    </>
  );
  if (file.hunks.length === 0) return <p className="file-diff file-label">{label}</p>;

  return (
    <Fold className="file-diff" label={label} startsOpen={file.startsOpen}>
      <Diff viewType="unified" diffType={file.type} hunks={file.hunks}>
        {(hunks) =>
          hunks.flatMap((hunk) => [
            <Decoration key={`above ${hunk.content}`}>{hunk.content}</Decoration>,
            <Hunk key={hunk.content} hunk={hunk} />,
          ])
        }
      </Diff>
    </Fold>
  );
});
