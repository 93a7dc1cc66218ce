import {
  type QueryKey,
  useMutation,
  type UseMutationOptions,
  type UseMutationResult,
} from '@tanstack/react-query';
import type { Task } from '@debrief/shared/client';
import { queryClient } from './api.ts';
import { BOARD_KEY, taskKey } from './queries.ts';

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
    outdated.set(name, false);
    // A request in flight may predate the change. It is left to finish, and then repeated.
    await queryClient.refetchQueries(
      { queryKey, fetchStatus: 'fetching' },
      { cancelRefetch: false },
    );
    // One that began meanwhile is fresh enough. It may be a press of "Show more", so it is not cancelled.
    await queryClient.invalidateQueries({ queryKey }, { cancelRefetch: false });
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  outdated.delete(name);
}

/** Names the requests that send an answer or a follow-up. */
export const replyKey = (taskId: string): string[] => ['reply', taskId];

/** A request that replies with the task. A refusal reloads too: it often means that the task moved on. */
export function useTaskAction<Input = void>(
  id: string,
  options: Omit<UseMutationOptions<Task, Error, Input>, 'onSettled'>,
): UseMutationResult<Task, Error, Input> {
  return useMutation({
    ...options,
    onSettled(reply) {
      queryClient.setQueryData<Task>(taskKey(id), (known) =>
        reply && reply.rev > (known?.rev ?? 0) ? reply : known,
      );
      refresh(taskKey(id));
      refresh(BOARD_KEY);
    },
  });
}
