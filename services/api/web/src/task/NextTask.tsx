import type { Task, TaskRow } from '@debrief/shared/client';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { Link, useLocation } from 'wouter';
import { queryOf } from '../board/columns.ts';
import { lastFilter } from '../board/filter.ts';
import { api } from '../data/api.ts';

const LIMIT = 100;
const POLL_MS = 15_000;

/** Goes round the tasks that need a person, newest first, within the board's filter. */
export function NextTask({ task }: { task: Task }): ReactNode {
  const [, navigate] = useLocation();
  const filter = lastFilter.get();
  const { data = [] } = useQuery({
    queryKey: ['to-review', filter],
    queryFn: async (): Promise<TaskRow[]> => {
      const pages = await Promise.all([
        api.listTasks({ ...filter, status: ['waiting_on_you', 'blocked'], limit: LIMIT }),
        api.listTasks({ ...filter, ...queryOf('ready'), limit: LIMIT }),
      ]);
      return pages
        .flatMap((page) => page.data)
        .toSorted((a, b) => b.created_at.localeCompare(a.created_at));
    },
    refetchInterval: POLL_MS,
  });
  const others = data.filter(({ id }) => id !== task.id);
  const next = others.find(({ created_at }) => created_at < task.created_at) ?? others[0];
  const previous =
    others.findLast(({ created_at }) => created_at > task.created_at) ?? others.at(-1);

  useEffect(() => {
    const onKey = ({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): void => {
      const typing = target instanceof Element && target.closest('input, textarea, select, dialog');
      const to = { j: next, k: previous }[key];
      if (to && !typing && !ctrlKey && !metaKey && !altKey) navigate(`/tasks/${to.id}`);
    };
    window.addEventListener('keydown', onKey);
    return () => window.removeEventListener('keydown', onKey);
  }, [next, previous, navigate]);

  if (!next) return null;
  return (
    <Link
      href={`/tasks/${next.id}`}
      className="button next-task"
      aria-keyshortcuts="j"
      title={next.name}
    >
      Next task <kbd aria-hidden="true">J</kbd>
    </Link>
  );
}
