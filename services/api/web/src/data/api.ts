import { ApiError, createClient } from '@debrief/shared/client';
import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { BASE } from './base.ts';

export const api = createClient({ url: location.origin + BASE });

export const SESSION_KEY = ['session'];
const RETRY_MS = 5000;

export function isRefusal(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.problem.status);
}

/** A cookie can expire, or be dropped by another tab, at any moment. */
export function noticeSignOut(error: unknown): void {
  if (!isRefusal(error, 401)) return;
  queryClient.setQueryData(SESSION_KEY, null);
  // The refusal may be of a cookie that a sign-in has just replaced.
  void queryClient.invalidateQueries({ queryKey: SESSION_KEY });
}

export function isTemporary(error: Error | null): boolean {
  return error instanceof ApiError ? error.problem.status >= 500 : error !== null;
}

// `always`: the browser's idea of being offline says nothing of a server on the same machine.
export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 1 && isTemporary(error),
      refetchInterval: ({ state }) => isTemporary(state.error) && RETRY_MS,
    },
    mutations: { networkMode: 'always' },
  },
});
