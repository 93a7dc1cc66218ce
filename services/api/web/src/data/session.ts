// Who is signed in, and so which controls to show. The API decides what is allowed.
import type { Session, TaskRow } from '@debrief/shared/client';
import { useQuery } from '@tanstack/react-query';
import { sessionQuery } from './queries.ts';

export function useSession(): Session | undefined {
  // `App` keeps it fresh. Without this, each of a hundred cards would ask again as it appears.
  return useQuery({ ...sessionQuery, enabled: false }).data ?? undefined;
}

export function useIsAdmin(): boolean {
  return useSession()?.role === 'admin';
}

/** Whether they may answer, follow up, cancel and retry the task. */
export function maySteer(session: Session | undefined, task: Pick<TaskRow, 'sandbox'>): boolean {
  return session?.role === 'admin' || (session?.role === 'member' && Boolean(task.sandbox));
}
