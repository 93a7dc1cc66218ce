import type { QueryKey } from '@tanstack/react-query';
import { queryClient } from './api.ts';

const PAUSE_MS = 400;

/** For each key being refreshed, whether it was outdated again meanwhile. */
const outdated = new Map<string, boolean>();

/**
 * Reloads the queries under a key: at once, then at a steady pace however fast changes come.
 * The empty key names them all.
 */
export function refresh(queryKey: QueryKey): void {
  const name = JSON.stringify(queryKey);
  const underWay = outdated.has(name);
  outdated.set(name, true);
  if (!underWay) void reloadWhileOutdated(name, queryKey);
}

async function reloadWhileOutdated(name: string, queryKey: QueryKey): Promise<void> {
  while (outdated.get(name)) {
    // A request in flight may predate the change. It is left to finish, and then repeated.
    await queryClient.refetchQueries(
      { queryKey, fetchStatus: 'fetching' },
      { cancelRefetch: false },
    );
    outdated.set(name, false);
    await queryClient.invalidateQueries({ queryKey });
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  outdated.delete(name);
}
