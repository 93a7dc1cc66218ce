import type { Task } from '@debrief/shared/client';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, isRefusal } from '../data/api.ts';
import { BASE } from '../data/base.ts';
import { taskKey } from '../data/queries.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { FileDiff } from './FileDiff.tsx';
import { type Patch, readPatch } from './patch.ts';

export function DiffPanel({ task: { id, git } }: { task: Task }): ReactNode {
  const query = useQuery({ queryKey: [...taskKey(id), 'diff'], queryFn: () => loadPatch(id) });
  const download = Boolean(query.data?.files.length) && (
    <a className="small" href={`${BASE}/api/tasks/${id}/diff`} download={`${id}.patch`}>
      Download patch
    </a>
  );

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
      <Loaded query={query}>
        {({ files, cut }) => (
          <>
            {files.map((file) => (
              <FileDiff key={`${file.path} ${file.note}`} file={file} />
            ))}
            {files.length === 0 && <p className="muted">No file has changed.</p>}
            {cut && (
              <p className="muted">This is only the start. Download the patch for all of it.</p>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}

async function loadPatch(id: string): Promise<Patch> {
  try {
    return await readPatch(await api.getDiff(id));
  } catch (error) {
    if (isRefusal(error, 404)) return { files: [], cut: false };
    throw error;
  }
}
