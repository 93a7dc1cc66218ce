// Keys nest, so that one prefix names all that a change may have outdated.
import type { ListQuery, Page, Run, Task, TaskRow } from '@debrief/shared/client';
import {
  type InfiniteData,
  queryOptions,
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  useQuery,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import { api, isTemporary, SESSION_KEY } from './api.ts';
import { readSession } from './identity.ts';

const PAGE_SIZE = 25;
/** Bounds both the cards in a column and the requests that refresh it. */
const PAGES_KEPT = 4;
/** A frozen database sends no changes, and so would look like a quiet night. Asking tells them apart. */
const HEARTBEAT_MS = 10_000;
/** A run's phase and last output change with no event. */
const PROGRESS_POLL_MS = 5000;

export const BOARD_KEY = ['board'];
export const taskKey = (id: string): string[] => ['task', id];

export const sessionQuery = queryOptions({ queryKey: SESSION_KEY, queryFn: readSession });

export const statsQuery = queryOptions({
  queryKey: [...BOARD_KEY, 'stats'],
  queryFn: () => api.getStats(),
  refetchInterval: HEARTBEAT_MS,
});

export const agentsQuery = queryOptions({
  queryKey: ['agents'],
  queryFn: async () => (await api.listAgents()).data,
});

export const projectsQuery = queryOptions({
  queryKey: ['projects', 'whole'],
  queryFn: async () => (await api.listProjects()).data,
});

export function taskQuery(id: string): UseQueryOptions<Task> {
  return { queryKey: taskKey(id), queryFn: ({ signal }) => api.getTask(id, { signal }) };
}

export function useTask(id: string): UseQueryResult<Task> {
  return useQuery({
    ...taskQuery(id),
    refetchInterval: ({ state }) =>
      (state.data?.runner !== undefined || isTemporary(state.error)) && PROGRESS_POLL_MS,
  });
}

export function useRuns(id: string): UseQueryResult<Run[]> {
  return useQuery({
    queryKey: [...taskKey(id), 'runs'],
    queryFn: async () => (await api.listRuns(id)).data,
  });
}

type TaskPages = InfiniteData<Page<TaskRow>>;

/** The API has no cursor for going back, so each page keeps the cursors of those before it. */
export function useTaskPages(filter: ListQuery): UseInfiniteQueryResult<TaskPages> {
  return useInfiniteQuery({
    queryKey: [...BOARD_KEY, 'tasks', filter],
    queryFn: ({ pageParam: trail }) =>
      api.listTasks({ ...filter, limit: PAGE_SIZE, cursor: trail.at(-1) }),
    initialPageParam: [] as string[],
    getNextPageParam: ({ next_cursor }, _, trail) => (next_cursor ? [...trail, next_cursor] : null),
    getPreviousPageParam: (_, __, trail) => (trail.length > 0 ? trail.slice(0, -1) : null),
    maxPages: PAGES_KEPT,
    ...(filter.status === 'working' && { refetchInterval: PROGRESS_POLL_MS }),
    placeholderData: (previous) => previous,
  });
}
