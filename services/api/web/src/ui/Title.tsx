import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { statsQuery } from '../data/queries.ts';

/** The tab's title, led by the number of tasks that wait on the reader. */
export function Title({ children: page }: { children?: string }): null {
  const waiting = useQuery(statsQuery).data?.counts.waiting_on_you;
  const title = `${waiting ? `(${waiting}) ` : ''}${page ? `${page} · ` : ''}Debrief`;
  useEffect(() => {
    document.title = title;
    return () => {
      document.title = 'Debrief';
    };
  }, [title]);
  return null;
}
