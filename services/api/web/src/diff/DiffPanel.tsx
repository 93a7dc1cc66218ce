import type { Task } from '@debrief/shared/client';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useRef, useState } from 'react';
import { api, queryClient } from '../data/api.ts';
import { BASE } from '../data/base.ts';
import { taskKey } from '../data/queries.ts';
import { maySteer, useSession } from '../data/session.ts';
import { type Line, setComment } from '../reply/follow-up.ts';
import { Fold } from '../ui/Fold.tsx';
import { formatCount, plural } from '../ui/format.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { FileDiff, FileLabel } from './FileDiff.tsx';
import { type PatchFile, readPatch } from './patch.ts';

const FILES_AT_ONCE = 1000;

export function DiffPanel({ task }: { task: Task }): ReactNode {
  const { id, git, rev, state, runner, question } = task;
  // A patch can be large, so it is read again only when the work may have changed.
  // The head alone does not tell: a run that asks or is cancelled saves work without a commit.
  const version = git && !runner ? [git, question?.id] : rev;
  const query = useQuery({
    queryKey: ['diff', id, version],
    queryFn: async () => readPatch(await api.getDiff(id)),
    placeholderData: keepPreviousData,
    staleTime: 'static',
    gcTime: 0,
  });
  const download = Boolean(query.data?.length) && (
    <a className="small" href={`${BASE}/api/tasks/${id}/diff`} download={`${id}.patch`}>
      Download patch
    </a>
  );
  const running = state === 'running';

  return (
    <Panel title="Diff" aside={download}>
      {git && (
        <p className="meta">
          <code>{git.branch}</code>
          <span>
            {git.base_sha.slice(0, 7)}..{git.head_sha.slice(0, 7)}
          </span>
          {git.pushed && <span>pushed</span>}
        </p>
      )}
      {running && <p className="muted">A run is in progress. Its changes show once it is saved.</p>}
      <Loaded query={query}>
        {(files) =>
          files.length > 0 ? (
            <Files task={task} files={files} />
          ) : (
            !running && <p className="muted">No file has changed.</p>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Files({ task, files }: { task: Task; files: PatchFile[] }): ReactNode {
  const { id } = task;
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  const list = useRef<HTMLDivElement>(null);
  const mayComment = maySteer(useSession(), task);
  // It reads the task from the cache, so that a live update does not redraw every line.
  const comment = useCallback(
    (line: Line, text: string | undefined): void => {
      const current = queryClient.getQueryData<Task>(taskKey(id));
      if (current) setComment(current, line, text);
    },
    [id],
  );
  const jumpTo = (index: number): void => {
    const target = list.current?.children[index];
    target?.setAttribute('open', '');
    target?.querySelector('summary')?.focus({ preventScroll: true });
    target?.scrollIntoView();
  };
  const total = (side: 'added' | 'removed'): string =>
    formatCount(files.reduce((sum, file) => sum + file[side], 0));
  const shown = files.slice(0, limit);
  const label = (
    <>
      {plural(files.length, 'file')} <span className="good">+{total('added')}</span>{' '}
      <span className="bad">−{total('removed')}</span>
    </>
  );

  return (
    <>
      <Fold label={label} startsOpen={files.length > 3}>
        <nav className="file-list" aria-label="Changed files">
          {shown.map((file, index) => (
            <button key={index} type="button" onClick={() => jumpTo(index)}>
              <FileLabel file={file} />
            </button>
          ))}
        </nav>
      </Fold>
      {mayComment && <p className="small muted">Press a line's number to comment on it.</p>}
      <div className="file-diffs" ref={list}>
        {shown.map((file) => (
          <FileDiff
            key={`${file.path} ${file.note}`}
            taskId={id}
            file={file}
            onComment={mayComment ? comment : undefined}
          />
        ))}
      </div>
      {files.length > limit && (
        <button type="button" className="button" onClick={() => setLimit(limit + FILES_AT_ONCE)}>
          Show more files
        </button>
      )}
    </>
  );
}
