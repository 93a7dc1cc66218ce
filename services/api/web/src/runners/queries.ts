// The fleet has no stream of changes, so it is polled. Only an admin may read it.
import { queryOptions } from '@tanstack/react-query';
import { api, queryClient } from '../data/api.ts';

const FLEET_KEY = ['fleet'];
const POLL_MS = 3000;
/** The API's largest page. */
const TASKS_LISTED = 200;

export const runnersQuery = queryOptions({
  queryKey: [...FLEET_KEY, 'runners'],
  queryFn: async () => (await api.listRunners()).data,
  refetchInterval: POLL_MS,
});

export const runningTasksQuery = queryOptions({
  queryKey: [...FLEET_KEY, 'tasks'],
  queryFn: async () => (await api.listTasks({ state: 'running', limit: TASKS_LISTED })).data,
  refetchInterval: POLL_MS,
});

export const summarizersQuery = queryOptions({
  queryKey: [...FLEET_KEY, 'summarizers'],
  queryFn: () => api.listSummarizers(),
  refetchInterval: POLL_MS,
});

export const holdsQuery = queryOptions({
  queryKey: [...FLEET_KEY, 'holds'],
  queryFn: async () => (await api.listHolds()).data,
  refetchInterval: POLL_MS,
});

export const pauseQuery = queryOptions({
  queryKey: [...FLEET_KEY, 'pause'],
  queryFn: () => api.getPause(),
  refetchInterval: POLL_MS,
});

export function reloadFleet(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: FLEET_KEY });
}
