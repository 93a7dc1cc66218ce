import type { Task } from '@debrief/shared/client';
import { formatBytes } from '@debrief/shared/task';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { BASE } from '../data/base.ts';
import { Loaded } from '../ui/Loaded.tsx';

/** Links to some of a task's files: its own, or those of one follow-up. */
export function Attachments({ task, ids }: { task: Task; ids: string[] }): ReactNode {
  const query = useQuery({
    queryKey: ['attachments', task.id, ids],
    queryFn: async () => (await api.listAttachments(task.id)).data,
  });
  return (
    <Loaded query={query}>
      {(all) => {
        const files = all.filter(({ id }) => ids.includes(id));
        return (
          <ul className="attached" aria-label="Attachments">
            {files.map(({ id, name, size }) => (
              <li key={id}>
                <a href={`${BASE}/api/tasks/${task.id}/attachments/${id}`} download>
                  {name}
                </a>{' '}
                <span className="small muted">{formatBytes(size)}</span>
              </li>
            ))}
            {files.length < ids.length && <li className="muted">Some are no longer stored.</li>}
          </ul>
        );
      }}
    </Loaded>
  );
}
