import type { Task } from '@debrief/shared/client';
import { formatBytes } from '@debrief/shared/task';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../data/api.ts';
import { BASE } from '../data/base.ts';
import { Fold } from '../ui/Fold.tsx';
import { Loaded } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Output } from '../ui/Text.tsx';

const SHOWN_CHARS = 100_000;
const SHOWN_FILES = 1000;

/** Folded, since the API reads a whole log to find the last message. */
export function Result({ task }: { task: Task }): ReactNode {
  if (!task.brief) return null;
  return (
    <Panel title="Result">
      <Fold label="Last message, JSON and files" startsOpen={task.result_schema !== undefined}>
        <Contents task={task} />
      </Fold>
    </Panel>
  );
}

function Contents({ task: { id, status, runner, expired_at } }: { task: Task }): ReactNode {
  // A cancelled run stores its result later, when its runner lets go.
  const query = useQuery({
    queryKey: ['result', id, status, runner],
    queryFn: () => api.getResult(id),
  });
  const address = (path: string): string =>
    `${BASE}/api/tasks/${id}/files/${path.split('/').map(encodeURIComponent).join('/')}`;
  return (
    <Loaded query={query}>
      {({ message, json, files }) => (
        <div className="stack result">
          {!expired_at && <Output text={shorten(message) || 'The agent left no message.'} />}
          {json !== null && <Output text={shorten(JSON.stringify(json, null, 2))} />}
          <ul className="rows">
            {files.slice(0, SHOWN_FILES).map(({ path, size }) => (
              <li key={path}>
                <p className="spread">
                  <a href={address(path)} download>
                    {path}
                  </a>
                  <span className="small muted">{formatBytes(size)}</span>
                </p>
              </li>
            ))}
            {files.length > SHOWN_FILES && (
              <li>
                <code>debrief result</code> lists the rest.
              </li>
            )}
          </ul>
        </div>
      )}
    </Loaded>
  );
}

function shorten(text: string): string {
  if (text.length <= SHOWN_CHARS) return text;
  return `${text.slice(0, SHOWN_CHARS)}\n[cut: debrief result prints all of it]`;
}
